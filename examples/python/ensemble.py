"""Means over an ensemble, with jackknife errors: t0 from qcu-gauge flow --json, or hadron masses
from qcu-propagator --channels --json. The fields are taken as independent."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from plot import Record, effective_mass, read_records

Array = NDArray[np.float64]
BARYONS = ("nucleon", "delta")


def jackknife(samples: Array, function: Callable[[Array], Array]) -> tuple[Array, Array]:
    """A function of the mean over the first axis, and its error."""
    count = len(samples)
    others = np.array([function(mean) for mean in (samples.sum(0) - samples) / (count - 1)])
    return function(samples.mean(0)), np.sqrt(count - 1) * others.std(0)


def scaled_energy(record: Record, times: Array) -> Array:
    """t^2 E at common times, as adaptive steps differ from field to field."""
    own = np.array(record["t"])
    return np.asarray(np.interp(times, own, own**2 * np.array(record["energy"])))


def show_flow(records: list[Record], axes: Axes) -> None:
    times = np.linspace(0, min(record["t"][-1] for record in records), 200)
    samples = np.array([scaled_energy(record, times) for record in records])
    reference = records[0]["reference"]
    mean, error = jackknife(samples, lambda energy: energy)
    t0, t0_error = jackknife(
        samples, lambda energy: np.array(np.interp(reference, energy, times, right=np.nan))
    )
    if not np.isfinite(t0_error):
        raise ValueError(f"t^2 E does not reach {reference} on average; flow to a later time")
    print(f"t0 {t0:.4f} +- {t0_error:.4f}")
    axes.fill_between(times, mean - error, mean + error)
    axes.axhline(reference, color="grey", linewidth=0.5)
    axes.errorbar(t0, reference, xerr=t0_error, fmt="o", color="black")
    axes.set(xlabel="flow time t", ylabel="$t^2 E$")


def from_source(record: Record, name: str) -> Array:
    """At rest, by the distance from the source. A baryon changes sign across the default boundary."""
    [values] = [
        c["re"] for c in record["correlators"] if c["name"] == name and not any(c["momentum"])
    ]
    start = record["source"][3]
    shifted: Array = np.roll(values, -start)
    if name in BARYONS and record["bc"].endswith("-1"):
        shifted[len(values) - start :] *= -1
    return shifted if name in BARYONS else (shifted + np.roll(shifted[::-1], 1)) / 2


def masses_by_slice(name: str, correlator: Array) -> Array:
    if name not in BARYONS:
        return effective_mass(correlator)
    with np.errstate(invalid="ignore", divide="ignore"):
        mass: Array = np.log(np.roll(correlator, 1) / np.roll(correlator, -1)) / 2
    return mass


def show_hadron(records: list[Record], name: str, plateau: slice, axes: Axes) -> None:
    """The mass is the mean of the effective ones on the plateau."""
    samples = np.array([from_source(record, name) for record in records])
    masses, errors = jackknife(samples, lambda c: masses_by_slice(name, c))
    mass, error = jackknife(samples, lambda c: masses_by_slice(name, c)[plateau].mean())
    print(f"{name} {mass:.4f} +- {error:.4f}")
    shown = np.arange(1, min(plateau.stop + 2, len(masses) // 2))
    points = axes.errorbar(shown, masses[shown], errors[shown], fmt="o", label=name)
    ends = [plateau.start, plateau.stop - 1]
    axes.fill_between(ends, mass - error, mass + error, color=points[0].get_color(), alpha=0.3)
    axes.set(xlabel="t", ylabel="effective mass")
    axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="JSON lines, one for each field")
    parser.add_argument("picture", type=Path)
    parser.add_argument("--plateau", type=int, nargs=2, metavar=("FIRST", "LAST"))
    options = parser.parse_args()
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    try:
        records = read_records(options.results)
        if len(records) < 2 or any(record["boundary"] != "periodic" for record in records):
            raise ValueError("it takes two fields or more, periodic in time")
        if "energy" in records[0]:
            show_flow(records, axes)
        elif not options.plateau:
            raise ValueError("hadron masses need --plateau")
        else:
            plateau = slice(options.plateau[0], options.plateau[1] + 1)
            for correlator in records[0]["correlators"]:
                if not any(correlator["momentum"]):
                    show_hadron(records, correlator["name"], plateau, axes)
        figure.savefig(options.picture)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"{options.results}: {error!r}\n")


if __name__ == "__main__":
    main()
