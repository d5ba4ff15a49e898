"""Hybrid Monte Carlo with the algorithm, the monitors and the checkpoints of qcu-hmc."""

from __future__ import annotations

import json
import math
import numbers
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _values as values
from ._library import library
from .errors import Error
from .gauge import Gauge
from .lattice import Handle

Record = dict[str, Any]

_reading_options = threading.Lock()  # getopt has one state for the process

# Options of qcu-hmc that belong to the lattice, the links or the caller's loop.
_ELSEWHERE = frozenset(
    """lattice colours colors boundary cf cg phi phi_prime grid halo blocking_halos gauge
    ignore_checksum trajectories wall_time input json help""".split()  # noqa: SIM905
)
_REPEATED = ("single", "doublet")


def _typed(value: Any, name: str) -> str:
    """As on a command line, with every digit."""
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(values.text(value, name))
    if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
        return ",".join(_typed(each, name) for each in value) or "none"
    if name == "diquark":
        z = values.number(value, name)
        return f"{z.real!r},{z.imag!r}"
    number = values.real(value, name)
    return str(int(value)) if isinstance(value, numbers.Integral) else f"{number:.17g}"


def _words(name: str, value: Any) -> Iterator[str]:
    if name in _ELSEWHERE:
        raise TypeError(f"{name} is no option of HMC; it belongs to the lattice, links or run()")
    if name == "bc" and not isinstance(value, str):
        plain = {"periodic": "1", "antiperiodic": "-1", "open": "0"}
        factors = values.boundaries(value, name)
        value = [plain.get(each["kind"]) or f"{each['angle'] / math.pi!r}pi" for each in factors]
    if name == "set" and isinstance(value, Mapping):
        yield from (f"--set={key}={_typed(each, key)}" for key, each in value.items())
        return
    if name == "quark" and not isinstance(value, str):
        groups = values.sequence(value, name)
        for each in [groups] if groups and isinstance(groups[0], numbers.Number) else groups:
            yield f"--quark={_typed(each, name).replace(',', ':')}"
        return
    many = name in _REPEATED and np.ndim(value) > (name == "doublet")
    for each in value if many else [value]:
        yield f"--{name.replace('_', '-')}={_typed(each, name)}"


class HMC(Handle):
    """A Markov chain that changes `links` in place.

    Options are those of qcu-hmc, with `_` for `-`: `beta`, `action`, `kappa`, `csw`, `single`,
    `steps`, `seed`, `checkpoint` and so on. A list gives several values, `set` is a dict, and
    `quark` a list of (flavours, mass) or (flavours, mass, epsilon). It
    begins from the links as they are, unless there is a `start`, or the checkpoint folder holds a
    field to go on from.
    """

    def __init__(self, links: Gauge, **options: Any) -> None:
        if not isinstance(links, Gauge):
            raise TypeError("links must be a qcu.Gauge")
        api, lattice = library(), links.lattice
        words = ["qcu", f"--lattice={_typed(lattice.shape, '')}", f"--colours={lattice.colours}"]
        for name, value in options.items():
            words += () if value is None else _words(name, value)
        texts = [api.ffi.new("char[]", os.fsencode(word)) for word in words]
        created, failure = api.ffi.new("qcu_python_chain **"), api.ffi.new("qcu_python_failure *")
        arguments = (
            links,
            lattice.communicator,
            len(texts),
            [*texts, api.ffi.NULL],
            created,
            failure,
        )
        self.links, self._destroy = links, api.c.qcu_python_chain_destroy
        try:
            with _reading_options:
                started = lattice.run(api.c.qcu_python_chain_create, *arguments)
        finally:
            self._view(lattice, created[0] or None, links)
        if not started:
            raise _exception(failure)
        links.file = None

    @property
    def trajectory(self) -> int:
        """The number of the last one."""
        return int(library().c.qcu_python_chain_trajectory(self.handle))

    def _call(self, function: Any, *arguments: Any) -> None:
        failure = library().ffi.new("qcu_python_failure *")
        if not self.lattice.run(lambda _, chain: function(chain, *arguments, failure), self):
            raise _exception(failure)

    def _step(self) -> tuple[Record, bool]:
        api = library()
        line, stuck = api.ffi.new("char **"), api.ffi.new("bool *")
        self._call(api.c.qcu_python_chain_advance)
        self._call(api.c.qcu_python_chain_conclude, line, stuck)
        return json.loads(api.text(line[0])), stuck[0]

    def step(self) -> Record:
        """One more trajectory. Gives qcu-hmc's JSON line as a dict, on every rank."""
        return self.run(self.trajectory + 1)[0]

    def run(self, until: int, callback: Callable[[Record], object] | None = None) -> list[Record]:
        """Up to trajectory `until`, and gives their records. `callback` gets each, and may measure
        on the links; True from it ends the run. After Ctrl-C the chain goes on with the bits of an
        unbroken one."""
        first, records = self.trajectory, []
        total = max(values.whole(until, "until", 0) - first, 0)
        with self.lattice.progress("trajectories", total) as progress:
            for done in range(1, total + 1):
                record, stuck = self._step()
                records.append(record)
                progress.note = f"dH {record['dH']:.3g}, plaquette {record['plaquette']:.6f}"
                progress.reach(done)
                answer = callback(record) if callback else None
                if stuck:
                    advice = "give more steps, a shorter length, or max_rejections=0"
                    status = library().c.QCU_ERROR_STAGNATED
                    raise Error(f"too many trajectories in a row were rejected; {advice}", status)
                ends = isinstance(answer, bool | np.bool_) and bool(answer)
                comm = self.lattice.comm
                if any(comm.allgather(ends)) if callback and comm is not None else ends:
                    break
        return records


def _exception(failure: Any) -> BaseException:
    """With the options under their names here."""
    message = re.sub(
        r"(?<!\S)--([a-z-]+)",
        lambda option: option[1].replace("-", "_"),
        library().text(failure.message),
    )
    return ValueError(message) if failure.usage else library().failure(message, failure.status)
