#!/bin/bash
# Plays the scorer against xover-replay ($1) on small made-up files, and feeds it bad ones.
set -euo pipefail
replay=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Answers from the array `times`, and leaves the rows in `measured` and `chosen`.
play() {
    measured=() chosen=()
    rm -f "$folder/answers"
    mkfifo "$folder/answers"
    local verb row
    # shellcheck disable=SC2094 # a pipe, read at one end and written at the other
    while read -r verb row; do
        case $verb in
        measure) measured+=("$row") && echo "${times[row]}" >&3 ;;
        choose) chosen+=("$row") ;;
        *) fail "unexpected line: $verb $row" ;;
        esac
    done < <("$replay" "$@" <"$folder/answers") 3>"$folder/answers"
}

# refuses STATUS WORDS ARGUMENT...
refuses() {
    local expected=$1 words=$2 status=0
    shift 2
    "$replay" "$@" </dev/null >/dev/null 2>"$folder/error" || status=$?
    [[ $status == "$expected" ]] || fail "$*: exit status $status"
    grep -qF -- "$words" "$folder/error" || fail "$*: $(cat "$folder/error")"
}

times=()
echo x,y >"$folder/space.csv"
for ((x = 0; x < 15; x++)); do
    for ((y = 0; y < 15; y++)); do
        echo "$x,$y" >>"$folder/space.csv"
        if ((x == 14)); then times+=(fail); else times+=($((100 + (x - 9) ** 2 + (y - 4) ** 2))); fi
    done
done
play space --seed 3 --budget 40 "$folder/space.csv"
[[ ${#measured[@]} == 40 && ${chosen[*]} == $((9 * 15 + 4)) ]] || fail "space chose ${chosen[*]}"

# The GPU, listed first, wins from n = 5,000.
times=() expected=()
echo device,schedule,n >"$folder/sweep.csv"
for ((n = 10; n < 10000000; n = n * 3 / 2)); do
    printf 'gpu,default,%d\ncpu,default,%d\n' "$n" "$n" >>"$folder/sweep.csv"
    expected+=($((${#times[@]} + (n < 5000))))
    times+=($((4000 + n / 5)) "$n")
done
play sweep --budget 6 "$folder/sweep.csv"
[[ ${#measured[@]} == 12 && ${chosen[*]} == "${expected[*]}" ]] || fail "sweep chose ${chosen[*]}"

printf 'x,y\n1,2\n3\n' >"$folder/ragged.csv"
printf 'device,schedule,n\ncpu,plain,-4\n' >"$folder/negative.csv"
printf 'x,y\n' >"$folder/empty.csv"
refuses 2 "space or sweep" walk
refuses 2 "at least 1" space --budget 0 "$folder/space.csv"
refuses 2 "--seed needs a whole number" space --budget 5 "$folder/space.csv" --seed
refuses 1 "absent.csv" space --budget 5 "$folder/absent.csv"
refuses 1 "row 1 has 1 columns" space --budget 5 "$folder/ragged.csv"
refuses 1 "no rows" space --budget 5 "$folder/empty.csv"
refuses 1 "'-4'" sweep --budget 5 "$folder/negative.csv"
refuses 1 "no answer" space --budget 5 "$folder/space.csv"
