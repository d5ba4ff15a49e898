"""Sources, propagators and their contractions.

A correlator has an entry for each time slice, counted from the lattice's origin. `momentum` is
(nx, ny, nz), for p = 2 pi n / L, or a list of those, which adds a first axis. A matrix in spin is a
product such as "t5", for g_t g_5, or a 4 x 4 array.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from . import files
from ._library import library
from .fields import Spinor, axis_number
from .gauge import Gauge
from .lattice import Handle, Lattice

Correlator = NDArray[np.complex128]
Spin = str | NDArray[Any]
Momentum = Sequence[int] | Sequence[Sequence[int]]


def _gamma(matrix: Spin) -> Any:
    if not isinstance(matrix, str):
        return values.struct("qcu_gamma", e=matrix)[0]
    found = library().c.qcu_gamma_of(values.text(matrix, "a product"))
    if np.isnan(found.e[0][0].re):
        raise ValueError(f"{matrix!r} is no product of x, y, z, t, 5 and 1")
    return found


def gamma(product: str) -> Correlator:
    """The matrix of a product such as "t5"."""
    return np.array(values.members_of(_gamma(product))["e"])


def meson_list(pairs: Sequence[Sequence[Spin]], kind: str) -> Any:
    which = values.choice(kind, "qcu_pair_kind", "kind")
    spins = [values.sequence(pair, "a meson's sink and source", 2) for pair in pairs]
    return library().ffi.new("qcu_meson[]", [(*map(_gamma, pair), which) for pair in spins])


def momentum_list(momentum: Momentum, lattice: Lattice) -> tuple[Any, tuple[int, ...], Any]:
    """A qcu_momentum_list, the shape of its correlators, and the numbers that it points to."""
    many = np.ndim(momentum) > 1
    rows = values.sequence(momentum, "momentum") if many else [momentum]
    flat = [n for row in rows for n in values.sequence(row, "momentum", 3)]
    numbers = values.integers(flat, "momentum")
    shape = (len(rows),) * many + (lattice.shape[3],)
    return library().ffi.new("qcu_momentum_list *", (len(rows), numbers)), shape, numbers


@dataclass(frozen=True)
class Source:
    """A profile times exp(i p (x - site)) on the site's time slice, for every spin and colour."""

    shape: str
    site: Sequence[int]
    momentum: Sequence[int] = (0, 0, 0)
    radius: float | None = None
    smearing: tuple[float, int, Gauge | None] | None = None

    def smeared(self, width: float, steps: int, links: Gauge | None = None) -> Source:
        """With Gaussian smearing, on the quark's links unless others are given."""
        return replace(self, smearing=(width, steps, links))

    def filled(self, links: Gauge, gorkov: bool = False) -> Propagator:
        """Its columns."""
        params = values.struct(
            "qcu_source_params",
            shape=self.shape,
            site=self.site,
            momentum=self.momentum,
            radius=self.radius,
        )
        source = Propagator(links.lattice, gorkov=gorkov)
        links.lattice.call("propagator_source", source, params)
        if self.smearing:
            width, steps, own = self.smearing
            source.smear(links if own is None else own, width, steps)
        return source


def point(site: Sequence[int] = (0, 0, 0, 0)) -> Source:
    """At (x, y, z, t)."""
    return Source("point", site)


def wall(t: int, momentum: Sequence[int] = (0, 0, 0)) -> Source:
    """On all of a time slice, for a fixed gauge."""
    return Source("wall", (0, 0, 0, t), momentum)


def gaussian(site: Sequence[int], radius: float, momentum: Sequence[int] = (0, 0, 0)) -> Source:
    """exp(-r^2 / radius^2), for a fixed gauge. `point(site).smeared(...)` is covariant."""
    return Source("gaussian", site, momentum, radius)


class Propagator(Handle):
    """S from one source, zero at first. `columns` is its Spinor, whose arrays are
    [source's spin][source's colour][t][z][y][x][spin][colour]."""

    chemical_potential = twist = 0.0  # of the operator that it solves
    antiquark: Propagator | None = None  # at minus the chemical potential

    def __init__(self, lattice: Lattice, *, gorkov: bool = False) -> None:
        self.gorkov = values.flag(gorkov, "gorkov")
        self.columns = Spinor(lattice, gorkov=gorkov, batch=(8 if gorkov else 4, lattice.colours))
        self._view(
            lattice, library().ffi.new("qcu_propagator *", [self.columns.handle]), self.columns
        )

    def close(self) -> None:
        """Frees the memory now."""
        self.columns.close()
        self.antiquark = None

    def __del__(self) -> None:
        """Its columns may live on."""

    @property
    def source(self) -> tuple[int, ...]:
        """The site (x, y, z, t) from which the phases of momenta count."""
        return tuple(self.handle.source)

    def smear(self, links: Gauge, width: float, steps: int) -> None:
        """Gaussian smearing of the sink."""
        self.columns.smear(links, width, steps)
        if self.antiquark:
            self.antiquark.smear(links, width, steps)

    def write(self, path: values.Path, *, note: str = "", **options: Any) -> None:
        """As a SciDAC file with checksums. Options: `overwrite` and `precision`."""
        stated = f"qcu-propagator 1: twist={self.twist!r} mu={self.chemical_potential!r} "
        params, _words = files.write_params((stated + note).rstrip(), **options)
        self.lattice.call("propagator_write", self, values.text(path, "path"), params)

    @staticmethod
    def read(path: values.Path, lattice: Lattice) -> Propagator:
        """One that `write` or qcu-propagator has saved."""
        info = files.inspect_fields(path)
        found = Propagator(lattice, gorkov=info["field"]["shape"]["copies"] == 2)
        lattice.call("propagator_read", found, values.text(path, "path"), library().ffi.NULL)
        for word, name in (("mu", "chemical_potential"), ("twist", "twist")):
            if stated := re.match(rf"qcu-propagator 1:.*? {word}=([-+.e\d]+)", info["note"]):
                setattr(found, name, float(stated[1]))
        return found

    def _antiquark(self, other: Propagator | None) -> Propagator:
        """The line that is conjugated, which must be at minus this one's chemical potential."""
        line = self if other is None else other
        if not isinstance(line, Propagator):
            raise TypeError(f"other is {other!r}, but must be a Propagator")
        if self.gorkov or line.chemical_potential == -self.chemical_potential:
            return line
        if line.antiquark and line.chemical_potential == self.chemical_potential:
            return line.antiquark
        raise ValueError("give `other`, a propagator at minus this one's chemical potential")

    def _contract(self, function: Any, before: Sequence[Any], momentum: Momentum, rows: int) -> Any:
        momenta, shape, _kept = momentum_list(momentum, self.lattice)
        found = np.empty((rows, *shape), complex)
        self.lattice.check(function, *before, momenta, values.pointer(found))
        return found

    def meson(
        self, name: str, momentum: Momentum = (0, 0, 0), *, other: Propagator | None = None
    ) -> Correlator:
        """A channel of qcu-propagator: "pion", "rho", "axial", "scalar", "a1"; with two colours
        "diquark", "antidiquark", "higgs", "goldstone". `other` is a different antiquark."""
        if name in ("nucleon", "delta"):
            raise ValueError(f"the {name} is no meson; call baryon()")
        if other is not None and name.endswith("diquark") and not self.gorkov:
            raise ValueError("for a diquark of two propagators, call mesons() with kind='diquark'")
        channel = self._channel(name)
        lines = self.handle, self._antiquark(other).handle
        return np.array(
            self._contract(library().c.contract_channel, (channel, lines), momentum, 3)[0]
        )

    def _channel(self, name: str) -> int:
        api = library()
        names = [api.text(each) for each in api.c.channel_names]
        if name not in names:
            raise ValueError(f"the channel is {name!r}, but must be one of {', '.join(names)}")
        where = self.lattice.colours, self.gorkov, self.twist
        if obstacle := api.c.channel_obstacle(names.index(name), *where):
            raise ValueError(f"the channel {name} {api.text(obstacle).replace('--', '')}")
        return names.index(name)

    def mesons(
        self,
        pairs: Sequence[Sequence[Spin]],
        momentum: Momentum = (0, 0, 0),
        *,
        other: Propagator | None = None,
        kind: str = "meson",
    ) -> Correlator:
        """tr[A S B g_5 S'^+ g_5] for each pair (A, B) of sink and source, as the first axis."""
        mesons = meson_list(values.sequence(pairs, "pairs"), kind)
        line = self._antiquark(other) if kind == "meson" else other or self
        before = self, line, len(mesons), mesons
        return np.array(
            self._contract(library().c.qcu_contract_mesons, before, momentum, len(mesons))
        )

    def pcac(self, other: Propagator | None = None) -> NDArray[np.float64]:
        """The PCAC mass on each slice."""
        mass = np.empty(self.lattice.shape[3])
        self.lattice.call("pcac_mass", self, self._antiquark(other), values.pointer(mass))
        return mass

    def _baryon(self, name: str, d: Propagator | None, projector: Spin | None) -> tuple[Any, Any]:
        api = library()
        if name not in ("nucleon", "delta"):
            raise ValueError(f"the baryon is {name!r}, but must be 'nucleon' or 'delta'")
        if d is None:
            self._channel(name)
        baryon = api.ffi.new("qcu_baryon *", getattr(api.c, f"qcu_{name}")())
        if projector is not None:
            baryon.projector = _gamma(projector)
        return [self.handle, (self if d is None else d).handle, self.handle], baryon

    def baryon(
        self,
        name: str = "nucleon",
        momentum: Momentum = (0, 0, 0),
        *,
        d: Propagator | None = None,
        projector: Spin | None = None,
    ) -> Correlator:
        """The "nucleon" or "delta" of the quarks u, d, u, of which this is u, and by default d."""
        before = self._baryon(name, d, projector)
        return np.array(self._contract(library().c.qcu_contract_baryon, before, momentum, 1)[0])

    def meson_sequential_source(
        self, sink: Spin, t: int, momentum: Sequence[int] = (0, 0, 0)
    ) -> Propagator:
        """The source on slice t, from the spectator. With its propagator as `other`, the pair
        (G, B) of `mesons` is the meson (sink, B) with G inserted."""
        source, end = Propagator(self.lattice), values.struct("qcu_sink", t=t, momentum=momentum)
        self.lattice.call(
            "meson_sequential_source", source, self._antiquark(None), _gamma(sink), end
        )
        return source

    def baryon_sequential_source(
        self,
        flavour: str,
        t: int,
        momentum: Sequence[int] = (0, 0, 0),
        *,
        name: str = "nucleon",
        d: Propagator | None = None,
        projector: Spin | None = None,
    ) -> Propagator:
        """The same for an insertion in a baryon's "u" quarks or its "d", with B = 1."""
        if flavour not in ("u", "d"):
            raise ValueError(f"flavour is {flavour!r}, but must be 'u' or 'd'")
        source, end = Propagator(self.lattice), values.struct("qcu_sink", t=t, momentum=momentum)
        lines = 0b101 if flavour == "u" else 0b010
        quarks = self._baryon(name, d, projector)
        self.lattice.call("baryon_sequential_source", source, *quarks, lines, end)
        return source

    def current(
        self,
        quark: Handle,
        sequential: Propagator,
        axis: str,
        source: Spin,
        momentum: Momentum = (0, 0, 0),
    ) -> Correlator:
        """The three-point function with the conserved current of this propagator's operator."""
        before = quark, self, self._antiquark(sequential), axis_number(axis), _gamma(source)
        return np.array(self._contract(library().c.qcu_contract_current, before, momentum, 1)[0])
