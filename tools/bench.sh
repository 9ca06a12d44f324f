#!/usr/bin/env bash
# ./dev bench [ROW...]
set -euo pipefail

ROOT=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/common.sh
source "$ROOT/tools/common.sh"

need bench
build_tests
have_peers || die "the peers come from conda-forge: install micromamba, or name an environment in GLOVEBOX_PEERS"
PYTHONPATH=$ROOT/tests:$ROOT/corpus exec "$PEERS/bin/python" -m bench "$@"
