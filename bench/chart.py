"""Draws qcu's times and the bandwidth floors as shares of QUDA's, from `qcu-bench --json`."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

# In each case's unit, on an H100; docs/performance.md says how they were taken.
QUDA = {
    "hop.f64.32": 213,
    "hop.f32.32": 89,
    "hop.i16.32": 67.3,
    "hop12.f64.32": 141,
    "hop12.f32.32": 59.9,
    "hop12.i16.32": 54.1,
    "blas.axpy.f64.32": 101,
    "blas.triple_cg_update.f32.32": 121,
    "blas.axpy_norm.f32.32": 64,
    "clover_build.f64.32": 2260,
    "bicgstab.8": 99,
    "bicgstab.16": 113,
    "bicgstab.32": 654,
    "cg.32": 535,
    "bicgstab12.32": 528,
    "solve.32": 0.195,
    "clover_derivative.f64.32": 14500,
    "clover_force.f64.32": 18900,
    "shifts12.f64.32": 3374,
    "shifts12.f32.32": 2087,
    "gauge_force.symanzik.32": 8337,
    "heat_bath.32": 3816,
    "over_relaxation.32": 1800,
    "stout.32": 1772,
    "flow.32": 4556,
    "charge.32": 1955,
    "ape.32": 2224,
    "hyp.32": 12063,
    "gauge_fix.32": 798,
    "eigen64.32": 12.75,
    "hisq.hop.f64.32": 337,
    "hisq.hop.f32.32": 168,
    "hisq.hop.i16.32": 93.1,
    "hisq.cg.32": 268,
    "hisq.links.32": 35400,
    "hisq.force.32": 485000,
    "mobius.schur.f32.32": 2416,
    "mobius.schur.i16.32": 1997,
    "mobius.cg.32": 5670,
    "mg.solve12.32": 0.88,
    "mg.setup.32": 1.13,
    "mg.solve.32": 0.113,
    "mg.propagator.32": 2.25,
    "propagator.1342.32": 1.98,
    "propagator.1348.32": 2.25,
}


def read_rows(results: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in results.read_text().splitlines() if line.strip()]


def save(figure: Figure, picture: Path) -> None:
    """Writes an SVG file whose bytes depend on the figures alone."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "qcu"}):
        figure.savefig(picture, format="svg", metadata={"Date": None})


def draw(results: Path, picture: Path) -> None:
    rows = [row for row in read_rows(results) if row["case"] in QUDA]
    if not rows:
        raise SystemExit(f"{results} has no case with a figure for QUDA")
    names = [row["case"] for row in rows]
    times = [row["value"] / QUDA[row["case"]] for row in rows]
    floors = [time * row.get("share", 0) for time, row in zip(times, rows, strict=True)]

    figure = Figure(figsize=(8, 1.4 + 0.28 * len(rows)), layout="constrained")
    axes = figure.add_subplot()
    bars = axes.barh(names, times, color="#7fb2dd", label=f"qcu, {rows[0]['device']}")
    if any(floors):
        axes.barh(names, floors, height=0.3, color="#1c3d5a", label="bandwidth floor")
    axes.axvline(1, color="#b2182b", label="QUDA, H100", zorder=0)
    axes.bar_label(bars, fmt="%.2f", padding=3, bbox={"color": "white", "pad": 0})
    axes.set(xlabel="time over QUDA's (shorter is faster)", xlim=(0, 1.1 * max(1, *times)))
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    save(figure, picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the output of qcu-bench --json")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    draw(arguments.results, arguments.picture)
