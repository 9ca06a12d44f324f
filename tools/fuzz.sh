#!/usr/bin/env bash
# ./dev fuzz TARGET|all: builds the harnesses for an engine, and hands over to fuzz/campaign/.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/common.sh
source "$ROOT/tools/common.sh"

# variant NAME COMPILER [MESON_OPTION...]. GLOVEBOX_FUZZ_LIBRARIES is a prefix that holds other builds of them.
variant() {
    local name=$1 compiler=$2
    shift 2
    if [[ -n ${GLOVEBOX_FUZZ_LIBRARIES:-} ]]; then
        name+=-instrumented
        set -- "$@" "-Dpkg_config_path=$GLOVEBOX_FUZZ_LIBRARIES/lib/pkgconfig"
    fi
    CC=$compiler TARGETS=fuzz/fuzzer compile "$BUILD/fuzzing/$name" -Db_lundef=false -Dwerror=false "$@" ||
        die "the $name build failed"
}

sanitizers=-fsanitize=address,undefined
checks="$sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"

case ${1:-} in
--build=libfuzzer)
    need build unit clang
    variant libfuzzer "$(cached clang)" -Doptimization=1 "-Dc_args=$checks -fsanitize=fuzzer-no-link" \
        "-Dc_link_args=$sanitizers -fsanitize=fuzzer-no-link" -Dfuzz_engine=-fsanitize=fuzzer
    ;;
--build=afl)
    need build unit clang afl
    AFL_QUIET=1 variant afl afl-clang-fast -Doptimization=1 "-Dc_args=$checks" "-Dc_link_args=$sanitizers" \
        -Dfuzz_engine=-fsanitize=fuzzer
    ;;
--build=coverage)
    need build unit clang
    export LLVM_PROFILE_FILE=/dev/null # meson runs a few programs as it sets up
    variant coverage "$(cached clang)" -Doptimization=0 "-Dc_args=-fprofile-instr-generate -fcoverage-mapping" \
        -Dc_link_args=-fprofile-instr-generate
    ;;
*)
    need build
    PYTHONPATH=$ROOT exec "$PYTHON" -m fuzz.campaign "$@"
    ;;
esac
