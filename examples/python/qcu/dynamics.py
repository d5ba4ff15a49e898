"""The parts of Hybrid Monte Carlo, for an algorithm of one's own. `qcu.HMC` chooses them itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _values as values
from ._arrays import REAL
from ._library import library
from ._sites import OnSites
from .dirac import Dirac
from .gauge import Gauge
from .lattice import Handle, Lattice, Random


class Momenta(OnSites):
    """Momenta or a force: [direction][generator] reals at each site, zero at first."""

    _c_name = "algebra"
    _kinds = REAL

    def __init__(self, lattice: Lattice) -> None:
        self._create(lattice, "algebra", library().c.QCU_F64)

    @property
    def site_shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return 4, self.lattice.colours**2 - 1

    def _wrapped(self, layout: Any) -> Any:
        return library().ffi.new("qcu_algebra_layout *", [layout[0]])

    def refresh(self, random: Random | None = None) -> None:
        """Normal components of variance 1."""
        self.lattice.call("momenta_refresh", self, self.lattice.draws(random))

    def energy(self) -> float:
        """The sum of p^2 / 2."""
        return float(sum(self.lattice.measure("qcu_energy", "kinetic_energy", self).values()))

    def add(self, factor: float, other: Momenta) -> None:
        """self += factor other."""
        self.lattice.call("algebra_axpy", values.real(factor, "factor"), other, self)

    def dot(self, other: Momenta) -> float:
        return float(self.lattice.measure("double", "algebra_dot", self, other))

    def move(self, links: Gauge, step: float) -> None:
        """U = exp(i step p_a T_a) U."""
        self.lattice.call("gauge_evolve", links, values.real(step, "step"), self)


class Term(Handle):
    """A term of the action, which follows its links."""

    def refresh(self, random: Random | None = None) -> None:
        """Draws its pseudofermion."""
        self.lattice.call("term_refresh", self, self.lattice.draws(random))

    def energy(self) -> float:
        return float(sum(self.lattice.measure("qcu_energy", "term_energy", self).values()))

    def force(self) -> Momenta:
        """dS/dw under U -> exp(i w T_a) U."""
        force = Momenta(self.lattice)
        self.lattice.call("term_force", self, 1, force)
        return force


class GaugeTerm(Term):
    """`action` is "wilson", "symanzik", "iwasaki", or the rectangles' weight c1."""

    def __init__(self, links: Gauge, beta: float, action: str | float = "wilson") -> None:
        params = values.struct("qcu_gauge_action", beta=beta, c1=values.rectangle_weight(action))
        self._create(links.lattice, "term", links, params, call="gauge_term_create")


class PairTerm(Term):
    """Two flavours, or with `heavy` Hasenbusch's ratio. Options: qcu_quark_term_params."""

    def __init__(self, quark: Dirac, heavy: Dirac | None = None, **options: Any) -> None:
        operators = {"quark": quark.handle, "heavy": None if heavy is None else heavy.handle}
        params = values.struct("qcu_quark_term_params", **operators, **options)
        self._create(quark.lattice, "term", params, call="quark_term_create")


class RationalTerm(Term):
    """One flavour, a fraction or a twisted doublet. Options: qcu_rational_term_params."""

    def __init__(self, quark: Dirac, **options: Any) -> None:
        params = values.struct("qcu_rational_term_params", quark=quark.handle, **options)
        self._create(quark.lattice, "term", params, call="rational_term_create")

    def split(self, shift: float) -> Term:
        """Moves the force of the poles below `shift` into a new term, for another time scale."""
        low = Term()
        low._create(
            self.lattice, "term", self, values.real(shift, "shift"), call="rational_term_split"
        )
        return low


class StoutLinks(Handle):
    """Links that follow `thin` through stout smearing. Quarks are made on its `links`."""

    def __init__(self, thin: Gauge, rho: float, steps: int) -> None:
        how = values.real(rho, "rho"), values.whole(steps, "steps")
        self._create(thin.lattice, "stout_links", thin, *how)
        self._site_shape, self._file = thin.site_shape, thin.file

    @property
    def links(self) -> Gauge:
        """Smeared from the thin links as they are now."""
        self.lattice.call("stout_links_update", self)
        view = object.__new__(Gauge)
        view.site_shape, view.file = self._site_shape, self._file
        view._view(self.lattice, library().c.qcu_stout_links_gauge(self.handle), self)
        return view

    def term(self, *terms: Term) -> Term:
        """Terms on the smeared links, as one on the thin ones."""
        joined, handles = Term(), [each.handle for each in terms]
        joined._create(self.lattice, "term", self, handles, len(terms), call="stout_term_create")
        joined._parts = terms  # type: ignore[attr-defined]
        return joined


class OwnTerm(Term):
    """A term from two functions of the links: S, the same on all ranks, and its force."""

    def __init__(
        self, links: Gauge, energy: Callable[[Gauge], float], force: Callable[[Gauge], Momenta]
    ) -> None:
        api, lattice = library(), links.lattice

        def give_energy(context: Any, own: Any, found: Any) -> int:
            found.coarse = values.real(energy(links), "the energy")
            return 0

        def add_force(context: Any, own: Any, coefficient: float, total: Any) -> int:
            target = api.c.qcu_force_sum_algebra(total)
            lattice.call("algebra_axpy", coefficient, force(links), target)
            return 0

        table, failed = api.ffi.new("qcu_term_functions *"), api.c.QCU_ERROR_ARGUMENT
        self._callbacks = table.energy, table.force = (
            api.callback(api.ffi.typeof(table.energy), give_energy, failed),
            api.callback(api.ffi.typeof(table.force), add_force, failed),
        )
        self._create(lattice, "term", links, table, api.ffi.NULL)


@dataclass(frozen=True)
class Level:
    """A time scale: its terms, and its steps for each link move of the scale before."""

    terms: Sequence[Term]
    steps: int
    integrator: str = "omf2"


@dataclass(frozen=True)
class Trajectory:
    """Changes are new minus old, and `action` is that of the links that are kept."""

    energy_change: float
    action_change: float
    accepted: bool
    action: float
    force_iterations: int
    energy_iterations: int


class Dynamics:
    """Nested integrators on the links, from the outermost level in."""

    def __init__(self, links: Gauge, levels: Sequence[Level], length: float = 1) -> None:
        self.links, self.levels, self.length = links, levels, length

    def _call(self, c_type: str, name: str, *arguments: Any) -> Any:
        c = library().c
        dynamics = values.struct("qcu_dynamics", length=values.real(self.length, "length"))
        if len(self.levels) > c.QCU_MAX_LEVELS:
            raise ValueError(f"there can be at most {c.QCU_MAX_LEVELS} levels")
        for own, level in zip(dynamics.levels, self.levels):
            if len(level.terms) > c.QCU_LEVEL_TERMS:
                raise ValueError(f"a level can have at most {c.QCU_LEVEL_TERMS} terms")
            own.integrator = values.choice(level.integrator, "qcu_integrator", "integrator")
            own.steps = values.count(level.steps, "steps")
            own.terms = [term.handle for term in level.terms]
        lattice = self.links.lattice
        with lattice.progress("trajectory"):
            if not c_type:
                return lattice.call(name, self.links, *arguments, dynamics)
            return lattice.measure(c_type, name, self.links, dynamics, *arguments)

    def integrate(self, momenta: Momenta) -> None:
        """Molecular dynamics alone."""
        self._call("", "integrate", momenta)

    def trajectory(self, random: Random | None = None) -> Trajectory:
        """Refreshes, integrates and takes the accept step. A failure leaves the links alone."""
        found = self._call("qcu_trajectory_result", "trajectory", self.links.lattice.draws(random))
        del found["kinetic_energy"]
        return Trajectory(**found)

    def reversibility(self, random: Random | None = None) -> dict[str, float]:
        """The `energy_change`, `links` and `momenta` that a trajectory and its way back leave."""
        draws = self.links.lattice.draws(random)[0]
        return dict(self._call("qcu_reversal", "check_reversibility", draws))
