"""Plots the effective mass from qcu-propagator --json, or the history from qcu-hmc --json."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Record = dict[str, Any]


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
    return records


def effective_mass(pion: NDArray[np.float64]) -> NDArray[np.float64]:
    """cosh m = (P(t-1) + P(t+1)) / 2 P(t); NaN where that has no solution."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mass: NDArray[np.float64] = np.arccosh((np.roll(pion, 1) + np.roll(pion, -1)) / (2 * pion))
    return mass


def plot_masses(figure: Figure, records: list[Record]) -> None:
    axes = figure.subplots()
    for record in records:
        mass = effective_mass(np.array(record["pion"], float))
        axes.plot(mass, "o-", label=f"kappa {record['kappa']:g}" if "kappa" in record else "pion")
    axes.set(xlabel="t", ylabel="effective mass")
    axes.legend()


def plot_history(figure: Figure, records: list[Record]) -> None:
    """A trajectory that a restart repeated counts once."""
    rows = [row for _, row in sorted({row["trajectory"]: row for row in records}.items())]
    number, plaquette, change, accepted = (
        np.array([row[key] for row in rows])
        for key in ("trajectory", "plaquette", "dH", "accepted")
    )
    upper, lower = figure.subplots(2, sharex=True)
    upper.plot(number, plaquette)
    upper.set(ylabel="plaquette", title=f"{accepted.mean():.0%} of {len(rows)} accepted")
    lower.plot(number[accepted], change[accepted], ".", label="accepted")
    lower.plot(number[~accepted], change[~accepted], "x", label="rejected")
    lower.set(xlabel="trajectory", ylabel="dH")
    lower.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="a program's output")
    parser.add_argument("picture", type=Path, help="a new .png, .svg or .pdf file")
    parser.add_argument("--overwrite", action="store_true", help="replace the picture if it exists")
    arguments = parser.parse_args()
    if arguments.picture.exists() and not arguments.overwrite:
        sys.exit(f"{arguments.picture} exists; --overwrite replaces it")
    figure = Figure(layout="constrained")
    try:
        records = read_records(arguments.json)
        for key, plot in (("pion", plot_masses), ("trajectory", plot_history)):
            if records and all(isinstance(row, dict) and key in row for row in records):
                plot(figure, records)
        if not figure.axes:
            raise ValueError("this is the output of neither qcu-propagator nor qcu-hmc")
    except (OSError, ValueError) as error:
        sys.exit(f"{arguments.json}: {error}")
    except KeyError as error:
        sys.exit(f"{arguments.json}: a record lacks {error}")
    try:
        figure.savefig(arguments.picture, format=arguments.picture.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        sys.exit(f"{arguments.picture}: {error}")


if __name__ == "__main__":
    main()
