#!/usr/bin/env python3
"""Checks the layering of qcu/. Usage: structure.py

Each finding is a rule and a file. Those in structure_exceptions.txt are tolerated, and any other
fails the check. gcc lists the functions, so that those made by templates count too.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "qcu"

# A folder uses only those before it.
FOLDERS = [
    "core",
    "site",
    "backend",
    "comm",
    "lattice",
    "field",
    "blas",
    "tensor",
    "gauge",
    "solve",
    "dirac",
    "multigrid",
    "invert",
    "hmc",
    "measure",
    "host",
    "io",
]

# The one header that may be included from before its folder. It must use nothing else of qcu.
TARGET = "backend/target.h"

CUDA = (
    r"QCU_ON_CUDA|cuda[A-Z]\w*|CUDART_\w+|__CUDA\w+|(thread|block|grid)(Idx|Dim)|asm"
    r"|__(global|device|host|shared)__|__sync\w+|__\w+_sync|__\w+_as_\w+|__ld\w+|__byte_perm"
)

# rule: (the only folders that may have it, what it looks like in code)
CONFINED = {
    "names-cuda": (["backend"], CUDA),
    "names-mpi": (["comm"], r"QCU_MPI|MPIX?_\w+|qcu_mpi_\w+"),
    "drives-a-halo": (
        ["comm", "lattice"],
        r"qcu_comm_(post|wait)|qcu_(post|stage|receive)_halos",
    ),
    "launches-unchecked": (["backend", "blas"], r"qcu_kernel|qcu_unchecked_call"),
    "names-a-dirac-operator": (
        [folder for folder in FOLDERS if folder != "solve"],
        r"(?i:\w*(dirac|wilson|clover|kappa|dslash|gorkov)\w*)",
    ),
}

Finding = tuple[str, str, str]  # rule, file, what was found


class Function(NamedTuple):
    file: str
    exported: bool


def rank(file: str) -> int:
    """The place of a file's folder in the order. The single includes stand last."""
    return FOLDERS.index(file.split("/")[0]) if "/" in file else len(FOLDERS)


def code_of(text: str) -> str:
    """Without comments, strings and characters."""
    return re.sub(r"""/\*.*?\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])'""", " ", text, flags=re.DOTALL)


def included_by(file: str, text: str) -> list[str]:
    """The paths of templates start from core/, whose headers include them."""
    paths = [Path(file).parent / name for name in re.findall(r'#\s*include "(.+)"', text)]
    paths += [Path("core") / name for name in re.findall(r'#\s*define \w*TEMPLATE "(.+)"', text)]
    return [os.path.normpath(path) for path in paths]


def defined_functions() -> dict[str, Function]:
    source = "".join(f'#include "{header}"\n' for header in sorted(LIBRARY.glob("*.h")))
    with tempfile.NamedTemporaryFile("r") as listing:
        options = ["-std=c11", "-DQCU_IMPLEMENTATION", "-fsyntax-only", "-aux-info", listing.name]
        subprocess.run(["gcc", *options, "-xc", "-"], input=source, text=True, check=True)
        found = re.findall(r"/\* (.+):\d+:NF \*/ (\w+) .*?\b(qcu_\w+) \(", listing.read())
    return {
        name: Function(os.path.relpath(path, LIBRARY), linkage == "extern")
        for path, linkage, name in found
    }


def check_includes(texts: dict[str, str]) -> Iterator[Finding]:
    for file, text in texts.items():
        inside = file.startswith("backend/")
        if "cuda" in file and not inside:
            yield "names-cuda", file, "in its name"
        for other in included_by(file, text):
            if rank(other) > rank(file) and other != TARGET:
                yield "uses-a-later-folder", file, other
            if re.match(r"backend/\w+/", other) and not inside:
                yield "includes-one-back-end", file, other
            if file.endswith("/target.h") and inside and not other.endswith("/target.h"):
                yield "uses-a-later-folder", file, other


def check_names(texts: dict[str, str], functions: dict[str, Function]) -> Iterator[Finding]:
    """A forward declaration of a function or struct names it, and so counts as a use."""
    codes = {file: code_of(text) for file, text in texts.items()}
    homes = {name: function.file for name, function in functions.items()}
    for file, code in codes.items():
        homes.update(dict.fromkeys(re.findall(r"struct (qcu_\w+) \{", code), file))
    for file, code in codes.items():
        for name in set(re.findall(r"\w+", code)):
            if rank(homes.get(name, file)) > rank(file):
                yield "uses-a-later-folder", file, name
            for rule, (folders, pattern) in CONFINED.items():
                if (
                    "/" in file
                    and FOLDERS[rank(file)] not in folders
                    and re.fullmatch(pattern, name)
                ):
                    yield rule, file, name


def check_host_names(texts: dict[str, str]) -> Iterator[Finding]:
    """The script `check` compiles after these macros, but only the CPU's branches.

    Definitions of macros are left out, since their parameters may have any name.
    """
    macros = set(re.findall(r"#define (\w+) @", (HERE / "host_names.h").read_text()))
    for file, text in texts.items():
        code = re.sub(r"#\s*(include|define)(.*\\\n)*.*", "", code_of(text))
        for name in macros.intersection(re.findall(r"(?<!QCU_[RCKD]\()\b\w+", code)):
            yield "uses-a-host-code's-macro", file, name


def check_api(texts: dict[str, str], functions: dict[str, Function]) -> Iterator[Finding]:
    apis = "".join(text for file, text in texts.items() if Path(file).name == "api.h")
    listed = set(re.findall(r"\w+", apis))
    for name, function in functions.items():
        if function.exported and name not in listed:
            yield "exports-outside-api.h", function.file, name
    for name in re.findall(r"\bqcu_\w+_f(?:32|64)\b", texts["site/api.h"]):
        if name not in functions and not re.search(r"_(complex|matrix|spinor)_f", name):
            yield "lists-what-is-gone", "site/api.h", name


def main() -> int:
    texts = {str(path.relative_to(LIBRARY)): path.read_text() for path in LIBRARY.rglob("*.h")}
    functions = defined_functions()
    assert functions["qcu_context_create"].exported, "gcc's list was not understood"
    found = defaultdict(set)
    for findings in (
        check_includes(texts),
        check_names(texts, functions),
        check_host_names(texts),
        check_api(texts, functions),
    ):
        for rule, file, what in findings:
            found[f"{rule} {file}"].add(what)
    lines = (HERE / "structure_exceptions.txt").read_text().splitlines()
    tolerated = {line.partition("#")[0].strip() for line in lines} - {""}
    for finding, names in sorted(found.items()):
        verdict = "tolerated" if finding in tolerated else "FAILED"
        print(f"{verdict}: {finding}: {' '.join(sorted(names))}")
    for finding in sorted(tolerated - set(found)):
        print(f"note: no longer occurs: {finding}")
    return 1 if set(found) - tolerated else 0


if __name__ == "__main__":
    sys.exit(main())
