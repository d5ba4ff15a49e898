"""Means with errors that account for autocorrelation, as pyerrors' Obs and Corr.

    ensemble = qcu.analysis.load("hadrons.jsonl")
    print(qcu.analysis.mass(ensemble.correlator("pion"), 9, 16))

It needs the extra `qcu[analysis]`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._values import sequence, whole
from .records import Record, by_settings, closes_in_time, in_order, read_records, settings

try:
    import autograd.numpy as anp
    import pyerrors as pe
    from scipy.interpolate import CubicSpline
except ImportError as error:
    raise ImportError(f"{error}; errors need pip install 'qcu[analysis]'") from None

Reals = NDArray[np.float64]

_FEWEST = 5  # samples that pyerrors takes
_COSH = "cosh"  # the tag of a Corr that is even about the middle of the lattice
_EVEN_IN_TIME = ("pion", "rho", "scalar", "a1")
_QUARKS_CARRIED = {"nucleon": 3, "delta": 3, "diquark": 2, "antidiquark": 2}


def _with_error(value: Any) -> Any:
    value.gamma_method()
    return value


def _real(samples: ArrayLike, axes: int) -> Reals:
    array = np.asarray(samples)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"the samples are {array.dtype}, but must be real; take their .real")
    if array.ndim != axes or len(array) < _FEWEST:
        raise ValueError(f"it takes {_FEWEST} samples or more, in {axes} axes; not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("a sample is not finite")
    return array.astype(float)


def observable(samples: ArrayLike, name: str, numbers: Sequence[int] | None = None) -> Any:
    """An Obs from one number per field, in the order of the chain. Observables with the same
    `name` are of the same fields, and so correlated. `numbers` are the fields' own."""
    listed = None if numbers is None else [list(numbers)]
    return _with_error(pe.Obs([_real(samples, 1)], [name.replace("|", "/")], idl=listed))


def correlator(
    samples: ArrayLike, name: str, *, even: bool, numbers: Sequence[int] | None = None
) -> Any:
    """A Corr from [field][distance from the source]. An `even` one, such as a pion's on a periodic
    lattice, is averaged with its mirror image, and its masses are those of a cosh."""
    values = _real(samples, 2)
    if even:
        values = (values + np.roll(values[:, ::-1], 1, axis=1)) / 2
    found = pe.Corr([observable(column, name, numbers) for column in values.T])
    found.tag = _COSH if even else None
    return found


def effective_mass(corr: Any) -> Any:
    """A Corr of the masses between t - 1 and t + 1; None where there is none."""
    masses = []
    for t in range(1, corr.T - 1):
        before, here, after = corr[t - 1], corr[t], corr[t + 1]
        if corr.tag == _COSH:
            defined = here.value != 0 and (before.value + after.value) / here.value > 2
            masses.append(np.arccosh((before + after) / (2 * here)) if defined else None)
        else:
            masses.append(np.log(before / after) / 2 if before.value * after.value > 0 else None)
    if all(each is None for each in masses):
        raise ValueError("the correlator has an effective mass on no slice")
    return _with_error(pe.Corr(masses, padding=[1, 1]))


def mass(corr: Any, first: int, last: int) -> Any:
    """The mean of the effective masses from `first` to `last`."""
    masses = effective_mass(corr)
    for t in range(
        whole(first, "first", 1, corr.T - 1), whole(last, "last", first, corr.T - 1) + 1
    ):
        if masses[t] is None:
            raise ValueError(f"there is no effective mass at t = {t}; choose another plateau")
    return _with_error(masses.plateau([first, last], method="mean"))


def fit_mass(corr: Any, first: int, last: int) -> Any:
    """The mass of one state, fitted to the correlator on these slices."""
    guess, size = mass(corr, first, last).value, corr[first].value
    even, middle = corr.tag == _COSH, corr.T / 2

    def state(p: Any, t: Any) -> Any:
        if even:
            return p[0] * anp.cosh(p[1] * (t - middle)) / anp.cosh(p[1] * (first - middle))
        return p[0] * anp.exp(-p[1] * (t - first))

    scaled = _with_error(corr / size)
    fit = scaled.fit(state, [first, last], silent=True, initial_guess=[1, guess])
    return _with_error(fit.fit_parameters[1])


def _numbered(records: Sequence[Record]) -> tuple[str, list[int]]:
    """A name for the chain, and each record's place in it: its trajectory, the last number in its
    file's name, or else the order of the fields."""
    if "dH" in records[0]:
        return f"seed {records[0].get('seed')}", [record["trajectory"] for record in records]
    fields = [record.get("file") or f"seed {record.get('seed')}" for record in records]
    parts = [re.fullmatch(r"(.*?)(\d+)(\D*|\.su2hmc)", field) for field in fields]
    patterns = {part and f"{part[1]}*{part[3]}" for part in parts}
    if len(patterns) == 1 and records[0].get("file") and (pattern := patterns.pop()):
        return pattern, [int(part[2]) for part in parts if part]
    order = {field: n for n, field in enumerate(dict.fromkeys(fields), 1)}
    return fields[0], [order[field] for field in fields]


class Ensemble:
    """The records of one measurement on the fields of a chain, without the first `skip` fields.
    Several sources on a field are averaged, and a repeated line counts once. Ensembles with one
    `name` are correlated; by default it comes from the files' names."""

    def __init__(
        self, records: Sequence[Record], *, skip: int = 0, name: str | None = None
    ) -> None:
        if not records:
            raise ValueError("there are no records")
        first, *others = (settings(group[0]) for group in by_settings(records))
        for other in others:
            key = next(key for key in first | other if first.get(key) != other.get(key))
            raise ValueError(f"the records differ in {key}: {first.get(key)} and {other.get(key)}")
        records = in_order(records) if "dH" in records[0] else records
        usual, numbers = _numbered(records)
        fields: dict[int, dict[str, Record]] = {}
        for number, record in zip(numbers, records):
            fields.setdefault(number, {})[repr(record.get("source"))] = record
        self.name = name or usual
        self.numbers = sorted(fields)[whole(skip, "skip", 0) :]
        self.fields = [list(fields[number].values()) for number in self.numbers]
        if len(self.fields) < _FEWEST:
            raise ValueError(f"errors take {_FEWEST} fields or more, not {len(self.fields)}")

    def _samples(self, value: Callable[[Record], Any]) -> Reals:
        return np.array([np.mean([value(each) for each in own], axis=0) for own in self.fields])

    def observable(self, key: str | Callable[[Record], float]) -> Any:
        """An Obs of a key such as "plaquette" or "flow.charge", on the fields that have it; or of
        a function of each record."""
        if callable(key):
            return observable(self._samples(key), self.name, self.numbers)

        def value(record: Any) -> Any:
            for word in key.split("."):
                record = record.get(word) if isinstance(record, dict) else None
            return np.nan if record is None else record

        having = np.array([key.partition(".")[0] in own[0] for own in self.fields])
        samples = self._samples(value)[having]
        if not having.any():
            raise ValueError(f"no record has {key}")
        return observable(samples, self.name, np.array(self.numbers)[having].tolist())

    def correlator(self, channel: str = "pion", momentum: Sequence[int] = (0, 0, 0)) -> Any:
        """A Corr of the real part, by the distance from the source."""
        wanted = sequence(momentum, "momentum", 3)
        samples = self._samples(lambda record: _from_source(record, channel, wanted))
        closes = closes_in_time(self.fields[0][0])
        even = closes and channel in _EVEN_IN_TIME
        return correlator(samples, self.name, even=even, numbers=self.numbers)

    def _scaled_energies(self) -> tuple[list[Any], float]:
        """t^2 E of each field as a spline, since their steps differ; and the time that all reach."""
        flows = [own[0] for own in self.fields]
        splines = [CubicSpline(f["t"], np.square(f["t"]) * f["energy"]) for f in flows]
        return splines, min(flow["t"][-1] for flow in flows)

    def flow(self, points: int = 60) -> tuple[Reals, list[Any]]:
        """Flow times, and an Obs of t^2 E at each."""
        splines, end = self._scaled_energies()
        times = np.linspace(0, end, points)
        samples = np.array([spline(times) for spline in splines])
        return times, [observable(column, self.name, self.numbers) for column in samples.T]

    def _crossing(self, what: str, curve: Callable[[Any, Any], Any]) -> Any:
        """The time at which a mean curve first reaches the reference."""
        (splines, end), reference = self._scaled_energies(), self.fields[0][0]["reference"]
        times = np.linspace(0, end, 400)
        mean = CubicSpline(times, np.mean([curve(each, times) for each in splines], axis=0))
        roots = mean.solve(reference, extrapolate=False)
        if len(roots) == 0:
            raise ValueError(f"on average the flow does not reach {what}; flow to a later time")
        there = observable([curve(each, roots[0]) for each in splines], self.name, self.numbers)
        return float(roots[0]) - (there - there.value) / float(mean(roots[0], 1))

    def t0(self) -> Any:
        """Where the mean of t^2 E reaches the reference."""
        return _with_error(self._crossing("t0", lambda spline, t: spline(t)))

    def w0(self) -> Any:
        """The root of the time at which t d/dt of that does."""
        return _with_error(np.sqrt(self._crossing("w0", lambda spline, t: t * spline(t, 1))))


def _from_source(record: Record, channel: str, momentum: list[int]) -> Reals:
    """A baryon changes sign across an antiperiodic boundary."""
    listed = record.get("correlators", [])
    found = [c["re"] for c in listed if (c["name"], c["momentum"]) == (channel, momentum)]
    if channel == "pion" and not any(momentum) and {"pion", "slice_norms"} <= record.keys():
        found.append(record["pion"])
    if not found:
        raise ValueError(f"a record lacks the {channel} at momentum {tuple(momentum)}")
    values, start = np.array(found[0], float), record["source"][3]
    if not closes_in_time(record):
        return values[start:]
    factor, quarks = record["bc"].rpartition(",")[2], _QUARKS_CARRIED.get(channel, 0)
    if quarks and start and factor not in ("1", "-1"):
        raise ValueError(f"with a phase in time, the {channel} needs its source at t = 0")
    values[:start] *= (-1) ** (quarks * (factor == "-1"))
    return np.roll(values, -start)


def load(*paths: str | os.PathLike[str], skip: int = 0, name: str | None = None) -> Ensemble:
    """From the --json output of qcu-propagator, qcu-gauge or qcu-hmc."""
    records = [record for path in paths for record in read_records(Path(path))]
    return Ensemble(records, skip=skip, name=name)
