#!/usr/bin/env bash
# Runs a target over all of the corpus, and over the inputs that once broke it: replay.sh FUZZER TARGET
set -euo pipefail
shopt -s nullglob extglob

fuzzer=$(readlink -f "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
read -r -a emulator <<<"${MESON_EXE_WRAPPER:-}"
GLOVEBOX_FUZZ_TARGET=$2 "${emulator[@]}" "$fuzzer" corpus/{ordinary,hostile} deploy/policies fuzz/saved/@("$2") 2>&1 |
    tail -n 100
