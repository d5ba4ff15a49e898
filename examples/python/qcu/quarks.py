"""Wilson, clover and twisted-mass operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _values as values
from .dirac import SpinorQuarks
from .fields import Spinor
from .gauge import Gauge
from .lattice import Random
from .propagator import Propagator
from .solving import solve_params
from .spectrum import Eigenpairs, find_eigenpairs


class Wilson(SpinorQuarks):
    """M = 1 - kappa H with its clover and twisted terms, on a Spinor.

    `mass` in place of `kappa` divides M by 2 kappa. Other options are the members of
    qcu_dirac_params, such as `csw`, `twist`, `chemical_potential` and `diquark`.
    """

    def __init__(
        self,
        links: Gauge,
        *,
        kappa: float | None = None,
        mass: float | None = None,
        bc: Sequence[complex] | None = None,
        **options: Any,
    ) -> None:
        if (kappa is None) == (mass is None):
            raise ValueError("give either kappa or mass")
        self._params = values.struct(
            "qcu_dirac_params",
            kappa=kappa,
            mass=mass,
            normalisation="kappa" if mass is None else "mass",
            boundary=self._begin(links, bc),
            **options,
        )
        self._gorkov = options.get("diquark") is not None
        self._create(links.lattice, "dirac", links, self._params)

    def _whole_field(self, sites: str) -> Spinor:
        return Spinor(self.lattice, gorkov=self._gorkov, sites=sites)

    def _solve_lines(self, b: Propagator, params: Any) -> Propagator:
        quark = self._solve_line(b, params)
        if quark.chemical_potential != 0 and not quark.gorkov:
            try:
                self._reverse_chemical_potential()
                quark.antiquark = self._solve_line(b, params)
            finally:
                self._reverse_chemical_potential()
        return quark

    def _solve_line(self, b: Propagator, params: Any) -> Propagator:
        line, p = super()._solve_lines(b, params), self._params
        line.chemical_potential = p.chemical_potential
        line.twist = p.twist or p.twist_even or p.twist_odd
        return line

    def _reverse_chemical_potential(self) -> None:
        self._params.chemical_potential *= -1
        self.lattice.call("dirac_set_params", self, self._params)

    def setup_multigrid(self, **options: Any) -> None:
        """Now, and for all later solves; by default a solve decides. Options are the members of
        qcu_multigrid_params."""
        with self.lattice.progress("multigrid"):
            self.lattice.call(
                "multigrid_setup", self, values.struct("qcu_multigrid_params", **options)
            )

    def eigenpairs(self, count: int, **options: Any) -> Eigenpairs:
        """Of g_5 M nearest zero, signed, by magnitude. Options: qcu_eigen_params."""
        vectors = Spinor(self.lattice, batch=values.count(count, "count"))
        return find_eigenpairs("dirac_eigenpairs", (self,), vectors, vectors.batch, options)

    def log_det_diagonal(self, sites: str = "all") -> complex:
        """ln det of the site-diagonal part."""
        where = values.choice(sites, "qcu_sites", "sites")
        return complex(self.lattice.measure("qcu_complex_f64", "dirac_log_det", self, where))

    def observables(
        self, vectors: int, random: Random | None = None, **options: Any
    ) -> dict[str, Any]:
        """Condensates and densities from this many noise vectors, each with `mean` and `error`."""
        noise = Spinor(self.lattice, gorkov=self._gorkov, batch=values.count(vectors, "vectors"))
        noise.fill_noise("complex-z2", random)
        call = "qcu_quark_observables", "measure_quarks", self, noise, solve_params(options)
        with self.lattice.progress("quark observables"):
            return dict(self.lattice.measure(*call))

    def twist_reweighting(self, random: Random | None = None, **options: Any) -> dict[str, float]:
        """The `mean` and `error` of ln W for taking out the twist. Options:
        qcu_reweighting_params."""
        params, draws = (
            values.struct("qcu_reweighting_params", **options),
            self.lattice.draws(random),
        )
        with self.lattice.progress("reweighting"):
            return dict(
                self.lattice.measure("qcu_estimate", "twist_reweighting", self, params, draws)
            )


class Clover(Wilson):
    """A Wilson operator that must have its `csw`."""

    def __init__(self, links: Gauge, *, csw: float, **options: Any) -> None:
        super().__init__(links, csw=values.real(csw, "csw"), **options)


class TwistedMass(Wilson):
    """One that must have its `twist`, which adds 2 i kappa twist g_5."""

    def __init__(self, links: Gauge, *, twist: float, **options: Any) -> None:
        super().__init__(links, twist=values.real(twist, "twist"), **options)
