"""Plain staggered and HISQ quarks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._arrays import Operand
from ._library import library
from .dirac import Dirac
from .fields import Field, batch_of
from .gauge import Gauge
from .lattice import Lattice, Random
from .propagator import Source, point
from .solving import by_slices, solve_params

_SIGNS = ("1", "x", "y", "xy", "z", "xz", "yz", "xyz")


class ColourVectors(Field):
    """[colour] at each site, zero at first."""

    _strides = ("colour",)

    def __init__(
        self,
        lattice: Lattice,
        *,
        batch: int | Sequence[int] = (),
        sites: str = "all",
        storage: str = "f64",
    ) -> None:
        self.site_shape = (lattice.colours,)
        self._allocate(lattice, (1, lattice.colours), batch, sites, storage)


@dataclass(frozen=True)
class StaggeredPropagator:
    """`columns` has one for each colour of the source, which is at the site `source`."""

    columns: Field
    source: tuple[int, ...]

    def meson(
        self, name: str = "pion", *, other: StaggeredPropagator | None = None
    ) -> NDArray[np.float64]:
        """A local meson at rest: the Goldstone "pion", or the axes of the sign (-1)^(x + ...) at
        its sink, such as "x" or "xyz". `other` is a different antiquark."""
        if name not in ("pion", *_SIGNS):
            raise ValueError(f"the meson is {name!r}, but must be one of pion, {', '.join(_SIGNS)}")
        line = self if other is None else other
        if not isinstance(line, StaggeredPropagator) or line.source != self.source:
            raise ValueError("other must be a staggered propagator from the same site")
        lattice = self.columns.lattice
        found = np.empty((len(_SIGNS), lattice.shape[3]))
        site = values.integers(self.source, "source", 4)
        lattice.call("staggered_mesons", self.columns, line.columns, site, values.pointer(found))
        return np.array(found[0 if name == "pion" else _SIGNS.index(name)])


class Staggered(Dirac):
    """M = mass + K / 2 on ColourVectors, with the links as they are, and `long_links` if any.

    `phases` is "usual", "milc", or "in-links" if those hold them and the boundary. M^+ M also takes
    fields on one parity.
    """

    _even_form = "full"

    def __init__(
        self,
        links: Gauge,
        *,
        mass: float,
        bc: Sequence[complex] | None = None,
        phases: str = "usual",
        long_links: Gauge | None = None,
    ) -> None:
        supplied = long_links is not None or phases == "in-links"
        params = self._params(links, mass, bc, phases, action=None if supplied else "plain")
        if supplied:
            far = library().ffi.NULL if long_links is None else long_links
            self._create(links.lattice, "dirac", links, far, params, call="staggered_create_on")
        else:
            self._create(links.lattice, "dirac", links, params, call="staggered_create")

    def _params(
        self, links: Gauge, mass: float, bc: Sequence[complex] | None, phases: str, **rest: Any
    ) -> Any:
        boundary = self._begin(links, bc)
        return values.struct(
            "qcu_staggered_params",
            mass=values.real(mass, "mass"),
            boundary=boundary,
            phases=phases,
            **rest,
        )

    def field(
        self, *, batch: int | Sequence[int] = (), sites: str = "all", storage: str = "f64"
    ) -> ColourVectors:
        return ColourVectors(self.lattice, batch=batch, sites=sites, storage=storage)

    def _from_operand(self, given: Operand, sites: str) -> Field:
        batch = batch_of(self.lattice, given, sites, (self.lattice.colours,))
        return self.field(batch=batch, sites=sites, storage=given.storage)._take(given)

    def propagator(
        self, source: Source | None = None, *, corner: bool = False, **options: Any
    ) -> StaggeredPropagator:
        """From `qcu.point`, by default the origin, or from `qcu.wall`; with `corner` only from the
        wall's sites with even x, y and z. Options are those of `solve`."""
        given = point() if source is None else source
        plain = isinstance(given, Source) and given == Source(given.shape, given.site)
        if not plain or given.shape not in (
            ("wall",) if values.flag(corner, "corner") else ("point", "wall")
        ):
            raise ValueError(
                "source must be a point or a wall, at rest and unsmeared; corner needs a wall"
            )
        b, site = self.field(batch=self.lattice.colours), values.integers(given.site, "site", 4)
        shape = values.choice(
            "corner-wall" if corner else given.shape, "qcu_staggered_source_shape", "source"
        )
        self.lattice.call("staggered_source", b, shape, site)
        return StaggeredPropagator(self.solve(b, **by_slices(options)), tuple(site))

    def condensate(
        self, vectors: int, random: Random | None = None, **options: Any
    ) -> dict[str, float]:
        """The `mean` and `error` of tr M^-1 over the volume, from this many noise vectors."""
        noise = self.field(batch=values.count(vectors, "vectors"))
        noise.fill_noise("complex-z2", random)
        call = "qcu_estimate", "staggered_condensate", self, noise, solve_params(options)
        with self.lattice.progress("condensate"):
            return dict(self.lattice.measure(*call))


class HISQ(Staggered):
    """On HISQ's fat and long links. `epsilon` corrects the Naik term of a heavy quark."""

    def __init__(
        self,
        links: Gauge,
        *,
        mass: float,
        epsilon: float = 0,
        bc: Sequence[complex] | None = None,
        phases: str = "usual",
    ) -> None:
        params = self._params(links, mass, bc, phases, epsilon=epsilon)
        self._create(links.lattice, "dirac", links, params, call="staggered_create")
