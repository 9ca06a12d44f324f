# shellcheck shell=bash
# Records the outcome of checks in one folder, for tally.py to count. CI shares a folder among its steps.

RESULTS=${GLOVEBOX_RESULTS:-$BUILD/results}

start_results() {
    [[ -n ${GLOVEBOX_RESULTS:-} ]] || rm -rf "$RESULTS"
    mkdir -p "$RESULTS"
}

# record passed|failed|skipped NAME
record() {
    echo "$1 $2" >>"$RESULTS/checks.txt"
}

# check NAME COMMAND...: one check, which passes if the command does.
check() {
    local name=$1
    shift
    say "$name"
    if "$@"; then
        record passed "$name"
    else
        record failed "$name"
    fi
}

# CI may skip nothing for want of a tool.
skip_without_micromamba() {
    if [[ -n ${CI:-} ]]; then
        record failed "$1: micromamba is missing"
    else
        record skipped "$1: install micromamba, or name an environment in GLOVEBOX_PEERS"
    fi
}

finish_results() {
    [[ -n ${GLOVEBOX_RESULTS:-} ]] || "$PYTHON" "$ROOT/tools/tally.py" "$RESULTS"
}

# run_named PREFIX NAME...: calls the function PREFIX_NAME for each, once all are known to exist.
run_named() {
    local prefix=$1 name
    shift
    for name in "$@"; do
        declare -F "${prefix}_$name" >/dev/null || die "there is no $prefix '$name'; see ./dev help"
    done
    start_results
    for name in "$@"; do
        "${prefix}_$name"
    done
    finish_results
}
