"""Draws the default solver's time beside each named solver's, from `qcu-bench --json`."""

import argparse
import math
from pathlib import Path

from chart import read_rows, save
from matplotlib.figure import Figure

SOLVERS = {"bicgstab": "BiCGStab", "cg": "CG", "gcr": "GCR", "mg": "multigrid, with its set-up"}


def draw(results: Path, picture: Path) -> None:
    figure = Figure(figsize=(9, 4), layout="constrained")
    for place, (family, title) in enumerate((("choice1", "1 source"), ("choice12", "12 sources"))):
        rows = [row for row in read_rows(results) if row["case"].startswith(f"{family}.all.")]
        if not rows:
            raise SystemExit(f"{results} has no case {family}.all.*")
        kappas = ["0." + row["case"].split(".")[2] for row in rows]
        axes = figure.add_subplot(1, 2, place + 1)
        axes.plot(kappas, [row["seconds"] for row in rows], "o-k", linewidth=2.5, label="default")
        for key, name in SOLVERS.items():
            axes.plot(kappas, [row[key] or math.nan for row in rows], ".-", label=name)
        axes.set(title=f"{title}, {rows[0]['device']}", xlabel="kappa", ylabel="seconds")
        axes.set_ylim(bottom=0)
        axes.tick_params("x", rotation=45)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    save(figure, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the output of qcu-bench --json")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    draw(arguments.results, arguments.picture)
