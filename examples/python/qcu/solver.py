"""Wilson and clover solves on arrays alone.

with qcu.Solver(links, kappa=0.125, csw=1.769) as solver:
    x = solver.solve(b)
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from . import _values as values
from .gauge import Gauge
from .lattice import Closable
from .quarks import Wilson
from .solving import Result

Array = TypeVar("Array")


class Solver(Closable):
    """A Wilson operator on a copy of the links, which are an array as `Gauge.from_array` takes.
    `boundary` is the operator's `bc`."""

    def __init__(
        self,
        links: Any,
        *,
        kappa: float | None = None,
        mass: float | None = None,
        csw: float = 0,
        twist: float = 0,
        chemical_potential: float = 0,
        boundary: Sequence[complex] | None = None,
    ) -> None:
        if boundary is not None:
            values.boundaries(boundary, "boundary")
        self.quark = Wilson(
            Gauge.from_array(links),
            kappa=kappa,
            mass=mass,
            csw=csw,
            twist=twist,
            chemical_potential=chemical_potential,
            bc=boundary,
        )

    @property
    def results(self) -> list[Result]:
        """Of the last solve, for each source."""
        return self.quark.results

    def load_links(self, links: Any) -> None:
        """Takes new links of the same shape."""
        self.quark.links.load(links)

    def apply(self, x: Array, *, adjoint: bool = False) -> Array:
        """M x or its adjoint."""
        return self.quark.apply(x, mode=_mode(adjoint))

    def solve(self, b: Array, *, adjoint: bool = False, **options: Any) -> Array:
        """x with M x = b, like b in type and place. Options are those of `Wilson.solve`."""
        return self.quark.solve(b, mode=_mode(adjoint), **options)

    def close(self) -> None:
        """Frees the device's memory now."""
        for part in (self.quark, self.quark.links, self.quark.lattice):
            part.close()


def _mode(adjoint: bool) -> str:
    return "adjoint" if values.flag(adjoint, "adjoint") else "plain"
