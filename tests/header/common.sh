# Sourced by the scripts beside it, which work in an empty folder outside the checkout.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
top=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

warnings=(-pedantic -Wall -Wextra -Wshadow -Werror)

# refuse MESSAGE GREP_ARGUMENTS...
refuse() { if grep -E "${@:2}"; then echo "$1" >&2; exit 1; fi; }
