# What the scripts beside it share: installing missing packages, and configuring a build.
# They set `root` first.
# shellcheck shell=bash
: "${root:?}"

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs

# PACKAGE:PROGRAM is needed only where that program is missing.
# shellcheck disable=SC2034
build_packages=(gcc:cc libc6-dev binutils:objcopy cmake:cmake ninja-build:ninja pkg-config:pkg-config
    libsqlite3-dev libjansson-dev libxxhash-dev opencl-c-headers sqlite3:sqlite3)
# Only xover-generate needs this.
generator_packages=(libclang-19-dev)
# shellcheck disable=SC2034
test_packages=("${generator_packages[@]}" libcmocka-dev ocl-icd-opencl-dev pocl-opencl-icd oclgrind libopenblas-dev libclblast1
    locales libblas-test python3-numpy)
# shellcheck disable=SC2034
lint_packages=(git:git g++:c++ clang:clang clang-format:clang-format clang-tidy:clang-tidy
    shellcheck:shellcheck libomp-dev libhalide14-0-dev libopencv-imgproc-dev libstarpu-dev)
# Python's tools come from pip, into an environment of their own.
python_packages=(python3:python3 python3-dev python3-venv)
python_environment=${XOVER_PYTHON_ENVIRONMENT:-$root/build/venv}
python=$python_environment/bin/python

say() {
    printf '\n== %s\n' "$*"
}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment that opens the running script.
print_usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

is_installed() {
    if [[ $1 == *:* ]]; then
        command -v "${1#*:}" >/dev/null
    else
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
    fi
}

install_missing() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. The build needs what they call:"
        echo "  ${*%:*}"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0

    say "Installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One broken source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}" ||
        fail "the packages could not be installed. As root, run: apt-get install ${missing[*]}"
}

has_recent_python() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# install_with_pip REQUIREMENT... provides $python, with those packages.
install_with_pip() {
    install_missing "${python_packages[@]}"
    has_recent_python || { echo "There is no Python 3.11 or later." >&2 && return 1; }
    mkdir -p "$python_environment"
    (
        flock 9 # CI's steps run side by side
        [[ -x $python_environment/bin/pip ]] || quietly python3 -m venv "$python_environment" || exit
        quietly "$python" -m pip install --disable-pip-version-check "$@"
    ) 9>"$python_environment/lock"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure FOLDER [CMAKE_OPTION...]; a folder that exists keeps its generator.
configure() {
    local generator=()
    if [[ ! -f $1/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    quietly cmake -S "$root" "${generator[@]}" -B "$@"
}

# compile FOLDER [TARGET...] shows its progress on a terminal, and elsewhere only a failure.
compile() {
    local command=(cmake --build "$1")
    (($# == 1)) || command+=(--target "${@:2}")
    if [[ -t 1 ]]; then "${command[@]}"; else quietly "${command[@]}"; fi
}
