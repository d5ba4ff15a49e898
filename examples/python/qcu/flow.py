"""Energy and charge along the gradient flow, as qcu-gauge flow measures them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._library import library

if TYPE_CHECKING:
    from .gauge import Gauge

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Flow:
    """Series from t = 0 on, the last two as [step][slice]. A scale is None unless it was reached.
    With boundaries in time the energies are of the middle half of the slices."""

    t0: float | None
    w0: float | None
    reference: float
    links: Gauge = field(repr=False)  # at the last time
    t: Reals = field(repr=False)
    energy: Reals = field(repr=False)
    energy_plaquette: Reals = field(repr=False)
    energy_improved: Reals = field(repr=False)
    charge: Reals = field(repr=False)
    charge_improved: Reals = field(repr=False)
    energy_slices: Reals = field(repr=False)
    charge_slices: Reals = field(repr=False)


def scales(times: Any, energies: Any, reference: float) -> dict[str, float | None]:
    """t0 and w0 from energies at rising times."""
    series = [np.ascontiguousarray(each, float) for each in (times, energies)]
    found = library().c.qcu_flow_scales(len(times), *map(values.pointer, series), reference)
    return {"t0": None if math.isnan(found.t0) else found.t0} | {
        "w0": None if math.isnan(found.w0) else found.w0
    }


def _end(links: Gauge, until: Any, steps: Any) -> tuple[float, float, tuple[str, ...]]:
    """The last time, the most steps, and the scales that end it sooner."""
    if steps is not None and until is not None:
        raise ValueError("give until or steps, not both")
    if steps is not None:
        return math.inf, values.whole(steps, "steps", 0), ()
    if until is None or isinstance(until, str):
        if until not in (None, "t0", "w0"):
            raise ValueError(f"until is {until!r}, but must be a time, 't0' or 'w0'")
        last = links.lattice.run(library().c.last_flow_time)
        return last, math.inf, (until,) if until else ("t0", "w0")
    if not 0 <= values.real(until, "until") < math.inf:
        raise ValueError(f"until is {until}, but must be finite and not negative")
    return float(until), math.inf, ()


def run_flow(links: Gauge, state: Any, until: Any, steps: Any, reference: float) -> Flow:
    """Flows the links in place, from a new qcu_gradient_flow."""
    api, lattice = library(), links.lattice
    end, most, wanted = _end(links, until, steps)
    if state.step:  # one that is unstable by the end is refused at the start
        whole = api.ffi.new("qcu_gradient_flow *", state[0])
        whole.steps = int(min(most, end / state.step + 1 - 1e-9, 1e9))
        lattice.call("flow_until", links, whole, 0)
    point, slices = api.ffi.new("flow_point *"), api.ffi.new("qcu_topology[]", lattice.shape[3])
    times, energies, points, by_slices = [], [], [], []
    with lattice.progress("flow") as progress:
        while True:
            lattice.check(api.c.measure_flow_point, links, point, slices)
            times.append(state.time)
            energies.append(point.energy)
            points.append(api.ffi.buffer(point)[:])
            by_slices.append(api.ffi.buffer(slices)[:])
            found = scales(times, energies, reference) if wanted else {}
            reached = bool(wanted) and all(found[name] is not None for name in wanted)
            if reached or state.time >= end or len(times) > most:
                break
            progress.total = None if wanted else min(end, most)
            progress.note = f"t {state.time:.3f}, t^2 E {state.time**2 * point.energy:.3f}"
            progress.reach(len(times) - 1 if most < math.inf else state.time)
            lattice.call("flow_step", links, state, end)
    found = scales(times, energies, reference)
    table = np.frombuffer(b"".join(points), values.dtype_of("flow_point"))
    plain = np.frombuffer(b"".join(by_slices), values.dtype_of("qcu_topology"))["plain"]
    series = {name: table[name].copy() for name in table.dtype.names or ()}
    for name in ("energy", "charge"):
        series[f"{name}_slices"] = plain[name].reshape(len(times), -1).copy()
    return Flow(found["t0"], found["w0"], reference, links, np.array(times), **series)
