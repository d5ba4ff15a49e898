"""Shamir and Moebius domain-wall quarks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._arrays import Operand
from .dirac import SpinorQuarks
from .fields import Field, batch_of
from .gauge import Gauge
from .lattice import Lattice
from .propagator import Propagator, Source
from .solving import by_slices, run_solve


class Slices(Field):
    """[s][spin][colour] at each site, zero at first."""

    _strides = None

    def __init__(
        self,
        lattice: Lattice,
        ls: int,
        *,
        batch: int | Sequence[int] = (),
        sites: str = "all",
        storage: str = "f64",
    ) -> None:
        self.site_shape = values.count(ls, "ls"), 4, lattice.colours
        self._allocate(lattice, (self.site_shape[0], 4 * lattice.colours), batch, sites, storage)


class DomainWall(SpinorQuarks):
    """M = W (b + c T) + 1 - T on Slices. b = 1 and c = 0 is Shamir's. `solve` also takes a Spinor
    as a physical source. After `propagator`, `midpoint` is its correlator J(t), and
    `residual_mass` is J(t) over the pion."""

    midpoint: NDArray[np.float64] | None = None
    residual_mass: NDArray[np.float64] | None = None

    def __init__(
        self,
        links: Gauge,
        *,
        mass: float,
        ls: int = 12,
        m5: float = 1.8,
        b: float = 1.5,
        c: float = 0.5,
        bc: Sequence[complex] | None = None,
        hop_factor: Sequence[float] | None = None,
    ) -> None:
        if not values.real(b, "b") > 0:
            raise ValueError(f"b is {b}, but must be positive")
        numbers = {
            "mass": values.real(mass, "mass"),
            "ls": ls,
            "m5": m5,
            "b": b,
            "c": c,
            "hop_factor": hop_factor,
        }
        params = values.struct("qcu_domain_wall_params", boundary=self._begin(links, bc), **numbers)
        self._create(links.lattice, "dirac", links, params, call="domain_wall_create")
        self.ls: int = params.ls

    def field(
        self, *, batch: int | Sequence[int] = (), sites: str = "all", storage: str = "f64"
    ) -> Slices:
        return Slices(self.lattice, self.ls, batch=batch, sites=sites, storage=storage)

    def _from_operand(self, given: Operand, sites: str) -> Field:
        batch = batch_of(self.lattice, given, sites, (self.ls, 4, self.lattice.colours))
        return self.field(batch=batch, sites=sites, storage=given.storage)._take(given)

    def propagator(self, source: Source | Propagator | None = None, **options: Any) -> Propagator:
        """The physical one, by default from a point at the origin. Options are those of `solve`."""
        self.midpoint = self.residual_mass = None
        return super().propagator(source, **by_slices(options))

    def _solve_lines(self, b: Propagator, params: Any) -> Propagator:
        line, (midpoint, mass) = Propagator(self.lattice), np.empty((2, self.lattice.shape[3]))
        before, after = (self, line.columns, b.columns), values.pointer(midpoint)
        run_solve("domain_wall_solve", before, line.columns, params, self.results, after)
        self.lattice.call("residual_mass", line.columns, after, values.pointer(mass))
        line.handle.source = b.source
        self.midpoint, self.residual_mass = midpoint, mass
        return line
