#!/usr/bin/env bash
# ./dev cross: builds everything for aarch64, and runs the unit tests and the replays under qemu-user.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/common.sh
source "$ROOT/tools/common.sh"

CROSS=$BUILD/aarch64
SYSROOT=$CROSS/sysroot

# Debian's arm64 packages are unpacked here, with lists of their own, so the system's are left as they are.
make_sysroot() {
    local packages archive
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=true
        -o "Dir::State=$CROSS/apt" -o "Dir::State::status=$CROSS/apt/status" -o "Dir::Cache=$CROSS/apt"
        -o "APT::Sandbox::User=$(id -un)")
    mapfile -t packages < <(packages_of 1 build unit | grep -e '-dev$')
    [[ $(cat "$SYSROOT/.packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
    say "unpacking arm64 libraries into ${SYSROOT#"$ROOT/"}/"
    rm -rf "$CROSS"
    mkdir -p "$CROSS"/apt/{lists,archives}/partial "$SYSROOT"
    touch "$CROSS/apt/status"
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}" libstdc++-12-dev
    for archive in "$CROSS"/apt/archives/*.deb; do
        dpkg-deb -x "$archive" "$SYSROOT"
    done
    find "$SYSROOT" -type l -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$SYSROOT" {} \;
    ln -s hdf5-serial.pc "$SYSROOT/usr/lib/aarch64-linux-gnu/pkgconfig/hdf5.pc"
    rm -rf "$CROSS/apt"
    echo "${packages[*]}" >"$SYSROOT/.packages"
}

write_cross_file() {
    cat >"$CROSS/cross.ini" <<TEXT
[binaries]
c = ['clang', '--target=aarch64-linux-gnu', '--sysroot=$SYSROOT', '-Qunused-arguments']
c_ld = 'lld'
ar = 'llvm-ar'
strip = 'llvm-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$SYSROOT']

[properties]
sys_root = '$SYSROOT'
pkg_config_libdir = ['$SYSROOT/usr/lib/aarch64-linux-gnu/pkgconfig', '$SYSROOT/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
TEXT
}

command -v apt-get >/dev/null || die "this takes its libraries from Debian; elsewhere, give meson a cross file"
need build cross
make_sysroot
[[ -e $CROSS/cross.ini ]] || write_cross_file
compile "$CROSS/build" --cross-file "$CROSS/cross.ini" || die "the build failed"
meson test -C "$CROSS/build" --no-rebuild --print-errorlogs --quiet --timeout-multiplier 4
