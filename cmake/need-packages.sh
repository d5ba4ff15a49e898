# need_packages PACKAGE... installs the Debian packages that are missing, or names them. The caller
# goes on either way: on a cluster the same tools come from modules, and CMake names what it lacks.
need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing Debian packages: ${missing[*]}" >&2
    if [ "$(id -u)" != 0 ]; then
        as_root=(sudo)
        [ -t 0 ] || as_root+=(-n)
    fi
    if ! { "${as_root[@]}" apt-get update -qq &&
           "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"; } >&2; then
        echo "Could not install them. If the build fails, run: sudo apt-get install ${missing[*]}" >&2
    fi
}

# What the programs need.
program_packages=(cmake make gcc g++ libc6-dev zlib1g-dev libjansson-dev libinih-dev libopenmpi-dev openmpi-bin)
