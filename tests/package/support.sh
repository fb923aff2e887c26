# What the proofs outside the checkout share. Each works in a scratch folder, with its own database.
# shellcheck shell=bash
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset XOVER_DEVICE XOVER_TRACE LD_LIBRARY_PATH
export XOVER_DB=$scratch/xover.db CMAKE_GENERATOR=Ninja
cp -r "$here/consumer" "$scratch"

# expect PATTERN COMMAND...: the command succeeds, and prints a line that matches.
expect() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
    grep -Eq -- "$1" <<<"$output" || fail "${*:2} printed nothing like '$1': $output"
}

# refuse PATTERN COMMAND...: the command succeeds, and prints no line that matches.
refuse() {
    local output status=0
    output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
    grep -E -- "$1" <<<"$output" || status=$?
    ((status == 1)) || fail "${*:2} must print nothing like '$1'"
}

# main_job XOVER PROGRAM: a call follows the defaults, and after calibration the measurements.
main_job() {
    rm -f "$XOVER_DB"
    expect '^default on cpu' "$2"
    quietly "$1" calibrate --kernel add_i32 --device cpu --budget 3
    expect add_i32 "$1" show
    expect '^add_i32\|cpu$' sqlite3 "$XOVER_DB" 'SELECT kernel, device FROM choices'
    expect '^measured on cpu' "$2"
}

# run_consumers FOLDER, once add_i32 is calibrated.
run_consumers() {
    local program
    for program in main_job main_job_static from_cxx; do
        expect '^measured on cpu' "$1/$program"
    done
    expect '^the database and the library agree' "$1/with_sqlite"
    for program in calibrates calibrates_static; do
        expect '^measured on cpu' env XOVER_DB="$scratch/$program.db" "$1/$program"
    done
}
