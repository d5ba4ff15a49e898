"""Plots the correlator from qcu-propagator --json, or the history from qcu-hmc --json."""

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


def plot_correlators(figure: Figure, records: list[Record]) -> None:
    """Each under its own name, and with a mass only if it is a pion that closes in time."""
    curves = []
    for record in records:
        # qcu 0.1.0 wrote no slice_norms, but called them the pion at any mu or diquark source.
        is_pion = "pion" in record and "slice_norms" in record
        values = record["pion"] if is_pion else record.get("slice_norms") or record["pion"]
        words = ["pion" if is_pion else "slice norms"]
        words += [f"{key} {record[key]:g}" for key in ("kappa", "mu", "twist") if record.get(key)]
        is_cosh = is_pion and not record["bc"].endswith(",0")
        curves.append((np.array(values, float), ", ".join(words), is_cosh))
    panels = 2 if any(is_cosh for *_, is_cosh in curves) else 1
    axes = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    for values, label, is_cosh in curves:
        (line,) = axes[0].plot(values, "o-", label=label)
        if is_cosh:
            axes[1].plot(effective_mass(values), "o-", color=line.get_color())
            axes[1].set(ylabel="effective mass")
    positive = all((values > 0).all() for values, *_ in curves)
    axes[0].set(ylabel="correlator", yscale="log" if positive else "linear")
    axes[0].legend()
    axes[-1].set(xlabel="t")


def plot_history(figure: Figure, records: list[Record]) -> None:
    """A trajectory that a restart repeated counts once."""
    rows = [row for _, row in sorted({row["trajectory"]: row for row in records}.items())]
    number, plaquette, change = (
        np.array([row[key] for row in rows], float) for key in ("trajectory", "plaquette", "dH")
    )
    accepted = np.array([row["accepted"] for row in rows])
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
        keys = [set(row) if isinstance(row, dict) else set() for row in records] or [set()]
        if all(row & {"slice_norms", "pion"} for row in keys):
            plot_correlators(figure, records)
        elif all("trajectory" in row for row in keys):
            plot_history(figure, records)
        else:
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
