"""Writes a C file with the declarations of a header as one string, in the form that cffi reads.
Usage: declare.py OUTPUT COMPILER ARGUMENT..."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def own_text(preprocessed: str) -> str:
    """Without the system's headers, whose line markers have the flag 3. So have its macros."""
    lines: list[str] = []
    own, system = True, set()
    for line in preprocessed.splitlines():
        if marker := re.fullmatch(r'# \d+ "(.*)"([ \d]*)', line):
            if {"1", "3"} <= set(marker[2].split()):
                system.add(marker[1])
            own = marker[1] not in system
        elif own and not line.lstrip().startswith("#"):
            lines.append(line)
    return " ".join(" ".join(lines).split())


def declarations(text: str) -> Iterator[str]:
    """Those of types, constants and exported names. Inline functions are left out."""
    start = depth = 0
    for mark in re.finditer(r"[{};]", text):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        piece = text[start : mark.end()].strip()
        if depth == 0 and (mark[0] == ";" or piece.startswith("static")):
            start = mark.end()
            if not piece.startswith(("static", "_Static_assert")):
                yield piece


def main() -> None:
    output, *command = sys.argv[1:]
    compiled = subprocess.run([*command, "-std=c11", "-E"], check=True, stdout=subprocess.PIPE)
    text = "\n".join(declarations(own_text(compiled.stdout.decode(errors="replace"))))
    numbers = ",".join(map(str, text.encode()))
    Path(output).write_text(f"const char qcu_python_declarations[] = {{{numbers},0}};\n")


if __name__ == "__main__":
    main()
