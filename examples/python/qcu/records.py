"""The JSON lines of qcu's programs."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Records that agree in these measure the same thing.
_SETTINGS = """lattice colours boundary cf cg phi phi_prime action beta fermion kappa mass csw clover
    twist mu diquark bc single doublet quark naik ls m5 b c quark_links smear smear_links smear_sink
    links wall reference bulk""".split()  # noqa: SIM905


def read_records(path: Path) -> list[Record]:
    """JSON values one after another. A last one that a running program has not finished is left."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data)).strip()
    records: list[Record] = []
    end = 0
    while end < len(text):
        try:
            record, end = json.JSONDecoder().raw_decode(text, end)
        except json.JSONDecodeError as error:
            if not records or "\n" in text[end:]:
                raise ValueError(f"line {error.lineno} is not JSON; was --json given?") from None
            print(f"{path}: the last line is unfinished, and left out", file=sys.stderr)
            break
        records.append(record)
        while end < len(text) and text[end].isspace():
            end += 1
    if not records or not all(isinstance(record, dict) for record in records):
        raise ValueError("this is the output of none of qcu's programs")
    return records


def settings(record: Record) -> Record:
    """A chain's seed counts too, since its trajectories have the numbers of any other's."""
    keys = [*_SETTINGS, "seed"] if "dH" in record else _SETTINGS
    return {key: record[key] for key in keys if key in record}


def by_settings(records: Sequence[Record]) -> list[list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(repr(settings(record)), []).append(record)
    return list(groups.values())


def in_order(trajectories: Sequence[Record]) -> list[Record]:
    """One that a restart repeated counts once."""
    return [row for _, row in sorted({row["trajectory"]: row for row in trajectories}.items())]


def closes_in_time(record: Record) -> bool:
    """Whether a quark can go round the lattice."""
    return record.get("boundary", "periodic") == "periodic" and not record["bc"].endswith(",0")
