#!/usr/bin/env bash
# ./dev dist [source] [deb] [wheel]: packages the last commit, into dist/ or GLOVEBOX_DIST.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/common.sh
source "$ROOT/tools/common.sh"

DIST=${GLOVEBOX_DIST:-$ROOT/dist}
VERSION=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$ROOT/meson.build")
NAME=glovebox-$VERSION
WORK=$BUILD/dist

# The packages are built from the archive, which shows that it is whole.
unpack_source() {
    git -C "$ROOT" diff --quiet HEAD || say "changes that are not committed are left out"
    rm -rf "$WORK"
    mkdir -p "$WORK" "$DIST"
    git -C "$ROOT" archive --prefix "$NAME/" HEAD | xz >"$WORK/$NAME.tar.xz"
    tar -C "$WORK" -xf "$WORK/$NAME.tar.xz"
}

make_source() {
    cp "$WORK/$NAME.tar.xz" "$WORK/made"
}

make_deb() {
    quietly "$WORK/$NAME/packaging/deb.sh" "$VERSION" "$WORK/deb" "$WORK/made"
}

make_wheel() {
    quietly "$PYTHON" -m pip wheel --no-build-isolation --no-index --no-deps -w "$WORK/made" "$WORK/$NAME"
}

(($# > 0)) || set -- source deb wheel
for kind in "$@"; do
    declare -F "make_$kind" >/dev/null || die "dist makes source, deb and wheel, not '$kind'"
done
git -C "$ROOT" rev-parse HEAD >/dev/null || die "dist needs a git checkout"
need build dist
SOURCE_DATE_EPOCH=$(git -C "$ROOT" log -1 --format=%ct)
export SOURCE_DATE_EPOCH
unpack_source
for kind in "$@"; do
    say "making the $kind package"
    mkdir -p "$WORK/made"
    "make_$kind" || die "the $kind package failed"
    for file in "$WORK"/made/*; do
        mv "$file" "$DIST"
        echo "$DIST/${file##*/}"
    done
done
rm -rf "$WORK"
