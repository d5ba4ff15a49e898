#!/usr/bin/env python3
"""Runs the commands of docs/tutorial.md that follow the build, and holds them to the page."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
NUMBER = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
SEPARATOR = "-- end of a block --"
# The page's -O3 would take a minute. Its program is compiled and linked at -O0, and then the
# build's optimised copy of the same file runs in its place.
PRELUDE = """set -e
gcc() {
    command gcc "$@" -O0
    [ ! -x pion ] || ln -sf ../bin/qcu-pion pion
}
"""


def numbers(text):
    return [float(number) for number in re.findall(NUMBER, text)]


def run_blocks(blocks, build):
    """The output of each block of shell commands, run in one shell in a stand-in for the clone."""
    script = PRELUDE
    for kind, text in blocks:
        if kind == "python":
            script += f"cat >mass.py <<'END'\n{text}END\n"
        elif kind == "sh":
            script += f"{text}echo '{SEPARATOR}'\n"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "build").mkdir()
        Path(folder, "build/bin").symlink_to(build / "bin")
        for name in ("qcu", "examples"):
            Path(folder, name).symlink_to(TOP / name)
        output = subprocess.check_output(["bash", "-c", script], cwd=folder, text=True)
    print(output)
    return [block for block in output.split(SEPARATOR + "\n") if block]


def main():
    page = (TOP / "docs/tutorial.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    assert ("c", (TOP / "examples/pion.c").read_text()) in blocks, "the page's C is not pion.c"
    shown = [text for kind, text in blocks if kind == "text"]
    printed = run_blocks(blocks, Path(sys.argv[1]).resolve())
    assert [re.sub(NUMBER, "#", text).split() for text in printed] == [
        re.sub(NUMBER, "#", text).split() for text in shown
    ], "the output has another form than on the page"

    # Rounding may lead the heat bath to other fields, so these agree within their scatter.
    plaquettes, table, masses, from_c = printed
    for found, expected in zip(numbers(plaquettes), numbers(shown[0])):
        assert abs(found - expected) < 0.015, plaquettes
    (mass, error), (shown_mass, shown_error) = numbers(masses)[-2:], numbers(shown[2])[-2:]
    assert abs(mass - shown_mass) < 4 * shown_error and 0 < error < 3 * shown_error, masses

    for row, line in zip(table.splitlines()[1:], from_c.splitlines()):
        assert abs(numbers(line)[1] / numbers(row)[1] - 1) < 1e-6, from_c


if __name__ == "__main__":
    main()
