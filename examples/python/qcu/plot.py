"""Draws the --json output of qcu's programs, with error bars: effective masses from qcu-propagator,
t^2 E with t0 and the charge from qcu-gauge flow, or the history of qcu-hmc."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .records import Record, by_settings, closes_in_time, in_order, read_records

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .analysis import Ensemble


def effective_mass(pion: NDArray[np.float64]) -> NDArray[np.float64]:
    """cosh m = (P(t-1) + P(t+1)) / 2 P(t); NaN where that has no solution."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mass: NDArray[np.float64] = np.arccosh((np.roll(pion, 1) + np.roll(pion, -1)) / (2 * pion))
    return mass


def _quark(record: Record) -> list[str]:
    return [f"{key} {record[key]:g}" for key in ("kappa", "mass", "mu", "twist") if record.get(key)]


def plot_correlators(figure: Figure, records: list[Record]) -> None:
    """Each under its own name, and with a mass only if it is a pion that closes in time."""
    curves = []
    for record in records:
        # qcu 0.1.0 wrote no slice_norms, but called them the pion at any mu or diquark source.
        is_pion = "pion" in record and "slice_norms" in record
        values = record["pion"] if is_pion else record.get("slice_norms") or record["pion"]
        label = ", ".join(["pion" if is_pion else "slice norms", *_quark(record)])
        curves.append((np.array(values, float), label, is_pion and closes_in_time(record)))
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


def _report(name: str, value: Any) -> str:
    print(f"{name} {value.value:.6g} +- {value.dvalue:.2g}")
    return f"{name} {value}"


def _band(axes: Axes, ends: Sequence[float], value: Any, **style: Any) -> None:
    axes.fill_between(
        ends, value.value - value.dvalue, value.value + value.dvalue, alpha=0.4, **style
    )


def draw_masses(axes: Axes, corr: Any, label: str, plateau: Sequence[int] | None = None) -> Any:
    """The effective masses of a correlator of `qcu.analysis`, and their plateau, whose Obs it
    gives."""
    from . import analysis

    masses = analysis.effective_mass(corr)
    shown = [
        t
        for t in range(plateau[1] + 3 if plateau else corr.T // 2)
        if t < corr.T and masses[t] is not None
    ]
    found = analysis.mass(corr, *plateau) if plateau else None
    values, errors = [masses[t].value for t in shown], [masses[t].dvalue for t in shown]
    label = label if found is None else _report(label, found)
    points = axes.errorbar(shown, values, errors, fmt="o", label=label)
    if plateau:
        _band(axes, plateau, found, color=points[0].get_color())
    axes.set(xlabel="t", ylabel="effective mass")
    axes.legend()
    return found


def plot_masses(figure: Figure, ensembles: list[Ensemble], plateau: Sequence[int] | None) -> None:
    axes = figure.subplots()
    for ensemble in ensembles:
        record = ensemble.fields[0][0]
        channels = [(c["name"], c["momentum"]) for c in record.get("correlators", [])]
        for name, momentum in channels or [("pion", [0, 0, 0])]:
            words = [name, *[f"momentum {tuple(momentum)}"] * any(momentum)]
            words += _quark(record) if len(ensembles) > 1 else []
            draw_masses(axes, ensemble.correlator(name, momentum), ", ".join(words), plateau)


def plot_flows(figure: Figure, records: list[Record], ensembles: list[Ensemble]) -> None:
    """Each field's own curve, or the ensembles' means; and each field's last charge."""
    upper, lower = figure.subplots(2, height_ratios=(2, 1))
    for record in [] if ensembles else records:
        upper.plot(record["t"], np.square(record["t"]) * record["energy"])
    for ensemble in ensembles:
        times, means = ensemble.flow()
        mean, error = np.array([(each.value, each.dvalue) for each in means]).T
        upper.fill_between(times, mean - error, mean + error)
        reference = ensemble.fields[0][0]["reference"]
        if mean.max() > reference:
            t0 = ensemble.t0()
            upper.errorbar(t0.value, reference, xerr=t0.dvalue, fmt="k.", label=_report("t0", t0))
            upper.legend()
        lower.plot(ensemble.numbers, [own[0]["charge"][-1] for own in ensemble.fields], ".-")
    if not ensembles:
        lower.plot([record["charge"][-1] for record in records], ".-")
    upper.axhline(records[0]["reference"], color="grey", linewidth=0.5)
    upper.set(xlabel="flow time t", ylabel="$t^2 E$")
    lower.set(xlabel="field", ylabel="charge")


def plot_history(figure: Figure, records: list[Record], ensemble: Ensemble | None = None) -> None:
    """With an ensemble, its means are bands."""
    rows = in_order(records)
    flowed = [row for row in rows if "flow" in row]
    number, plaquette, change = (
        np.array([row[key] for row in rows], float) for key in ("trajectory", "plaquette", "dH")
    )
    accepted = np.array([row["accepted"] for row in rows])
    axes = figure.subplots(3 if flowed else 2, sharex=True)
    axes[0].plot(number, plaquette)
    axes[0].set(ylabel="plaquette", title=f"{accepted.mean():.0%} of {len(rows)} accepted")
    axes[1].plot(number[accepted], change[accepted], ".", label="accepted")
    axes[1].plot(number[~accepted], change[~accepted], "x", label="rejected")
    axes[1].set(ylabel="dH")
    if flowed:
        axes[2].plot(*zip(*((row["trajectory"], row["flow"]["charge"]) for row in flowed)), ".-")
        axes[2].set(ylabel="charge")
    axes[-1].set(xlabel="trajectory")
    if ensemble:
        ends = ensemble.numbers[0], ensemble.numbers[-1]
        enough = sum(row["trajectory"] >= ends[0] for row in flowed) >= 5
        for own, key in zip(axes, ("plaquette", "dH", "flow.charge")[: 2 + enough]):
            mean = ensemble.observable(key)
            _band(own, ends, mean, color="grey", label=_report(key.rpartition(".")[2], mean))
            own.legend()
    axes[1].legend()


def draw(figure: Figure, records: list[Record], options: argparse.Namespace) -> None:
    """A single field, or one for each setting, has no errors."""
    groups, ensembles = by_settings(records), []
    if not options.no_errors and len(groups) < len(records):
        from .analysis import Ensemble

        ensembles = [Ensemble(group, skip=options.skip) for group in groups]
    if all(record.keys() & {"slice_norms", "pion", "correlators"} for record in records):
        if options.plateau and not ensembles:
            raise ValueError("--plateau needs an ensemble")
        if ensembles:
            plot_masses(figure, ensembles, options.plateau)
        else:
            plot_correlators(figure, records)
    elif all("energy" in record for record in records):
        plot_flows(figure, records, ensembles)
    elif all("dH" in record for record in records):
        if len(ensembles) > 1:
            raise ValueError("these are several chains; plot each by itself")
        plot_history(figure, records, *ensembles)
    else:
        raise ValueError("this is the output of neither qcu-propagator, qcu-gauge flow nor qcu-hmc")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, nargs="+", help="a program's output")
    parser.add_argument("picture", type=Path, help="a new .png, .svg or .pdf file")
    parser.add_argument(
        "--plateau",
        type=int,
        nargs=2,
        metavar=("FIRST", "LAST"),
        help="print the mean of these effective masses",
    )
    parser.add_argument(
        "--skip", type=int, default=0, metavar="N", help="leave the first fields out of the means"
    )
    parser.add_argument("--no-errors", action="store_true", help="draw each record as it is")
    parser.add_argument("--overwrite", action="store_true", help="replace the picture if it exists")
    options = parser.parse_args(arguments)
    if options.picture.exists() and not options.overwrite:
        sys.exit(f"{options.picture} exists; --overwrite replaces it")
    subject = options.json[0]
    try:
        from matplotlib.figure import Figure

        figure, records = Figure(layout="constrained"), []
        for subject in options.json:
            records += read_records(subject)
        draw(figure, records, options)
        subject = options.picture
        figure.savefig(subject, format=subject.suffix[1:] or "png")
    except ImportError as error:
        sys.exit(f"{error.msg.partition(';')[0]}; plots need pip install 'qcu[analysis]'")
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"{subject}: {error}")
    except KeyError as error:
        sys.exit(f"{subject}: a record lacks {error}")


if __name__ == "__main__":
    main()
