"""What the operators of all kinds of quarks can do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._arrays import Operand
from ._library import library
from .errors import NotConverged
from .fields import Field, Spinor
from .gauge import Gauge
from .lattice import Handle, Random
from .propagator import Momentum, Propagator, Source, Spin, meson_list, momentum_list, point
from .solving import Result, run_solve, shift_list, solve_params
from .spectrum import Eigenpairs, find_eigenpairs

Vector = TypeVar("Vector")


class Dirac(Handle):
    """An operator M, which follows its links as they change. `bc` has a factor for each of x, y, z
    and t: 1, -1, 0 or a phase; by default time is antiperiodic.

    Its methods take a field like `field()`, or such an array, and give back the same kind. `form`
    is "full", "schur-symmetric", "schur-asymmetric", "hop", "diagonal" or "diagonal-inverse", and
    `mode` "plain", "adjoint" or "normal", which is F^+ F.
    """

    _even_form = "schur-asymmetric"  # whose low modes deflate M

    def _begin(self, links: Gauge, bc: Sequence[complex] | None) -> Any:
        """Gives the boundary of its parameters."""
        if not isinstance(links, Gauge):
            raise TypeError("links must be a qcu.Gauge; Gauge.from_array makes one")
        if bc is None and links.file and any(links.file.boundary_sign):
            raise ValueError("the links hold an antiperiodic sign, so give bc; it applies on top")
        self.links = links
        self.results: list[Result] = []
        return None if bc is None else values.boundaries(bc, "bc")

    def field(
        self, *, batch: int | Sequence[int] = (), sites: str = "all", storage: str = "f64"
    ) -> Field:
        """A zero field that it acts on."""
        return Spinor(self.lattice, batch=batch, sites=sites, storage=storage)

    def _whole_field(self, sites: str) -> Field:
        return self.field(sites=sites)

    def _from_operand(self, given: Operand, sites: str) -> Field:
        return Spinor.from_operand(self.lattice, given, sites)

    def _field(self, x: Any, name: str, sites: str | None) -> tuple[Field, Operand | None]:
        if isinstance(x, Field):
            if sites not in (None, x.sites):
                raise ValueError(f"{name} is on {x.sites} sites, not on {sites} ones")
            return x, None
        given = Operand(x, name)
        return self._from_operand(given, sites or "all"), given

    def apply(
        self,
        x: Vector,
        *,
        form: str = "full",
        mode: str = "plain",
        sites: str | None = None,
        out: Field | None = None,
    ) -> Vector:
        """F x. `sites` are those of an array, if not all. `out` takes the result of a Field."""
        how = values.choice(form, "qcu_form", "form"), values.choice(mode, "qcu_mode", "mode")
        source, given = self._field(x, "x", sites)
        if out is None:
            turns = form == "hop" and mode != "normal"
            other = {"even": "odd", "odd": "even"}.get(source.sites) if turns else None
            out = source.zeros_like(sites=other)
        self.lattice.call("dirac_apply", self, *how, out, source)
        return out.like(given) if given else out  # type: ignore[return-value]

    def __matmul__(self, x: Vector) -> Vector:
        return self.apply(x)

    def solve(
        self,
        b: Vector,
        *,
        guess: Any = None,
        sites: str | None = None,
        deflation: Eigenpairs | None = None,
        **options: Any,
    ) -> Vector:
        """x with F x = b, to a true relative residual of 1e-10, or 1e-6 in single precision.
        `results` then has an entry for each column.

        Options are the members of qcu_solve_params: `tolerance`, `form`, `mode`, `method`,
        `max_iterations`, and for correlators `slice_tolerance`. `deflation` is from
        `normal_eigenpairs`: of the same form for the mode "normal", and for M itself of the form
        "schur-asymmetric", or for staggered quarks of "full" on the even sites."""
        self.results = []
        params = solve_params(options | {"use_guess": guess is not None})
        source, given = self._field(b, "b", sites)
        x = source.zeros_like()
        if guess is not None:
            x.assign(self._field(guess, "guess", sites)[0])
        if deflation is not None:
            _kept = self._deflate(deflation, params)
        try:
            run_solve("solve", (self, x, source), x, params, self.results)
        except NotConverged as error:
            error.solution = x.like(given) if given else x
            raise
        return x.like(given) if given else x  # type: ignore[return-value]

    def _deflate(self, pairs: Eigenpairs, params: Any) -> list[Any]:
        """Sets the preconditioner, and gives all that it points to."""
        api = library()
        whole = not params.mode and not params.form and pairs.vectors.sites == "even"
        fits = whole or params.mode == api.c.QCU_NORMAL
        if not fits or pairs.values.shape != (pairs.vectors.columns,):
            raise ValueError(
                "deflation needs mode='normal', and that operator's eigenpairs; "
                "or for M itself those on the even sites"
            )
        form = values.choice(self._even_form, "qcu_form", "form") if whole else params.form
        numbers = values.pointer(np.ascontiguousarray(pairs.values, float))
        low = api.ffi.new("qcu_deflation *", (pairs.vectors.handle, numbers, self.handle, form))
        make = api.c.qcu_even_odd_deflation if whole else api.c.qcu_deflation_preconditioner
        op = api.ffi.new("qcu_operator *", make(low))
        params.preconditioner = op
        return [numbers, low, op]

    def solve_shifts(
        self, b: Vector, shifts: Sequence[float], *, sites: str | None = None, **options: Any
    ) -> Vector:
        """(F^+ F + shift) x = b for all shifts at once. They are the result's first axis."""
        self.results, numbers = [], shift_list(shifts)
        params = solve_params({"mode": "normal"} | options)
        source, given = self._field(b, "b", sites)
        x = source.zeros_like(batch=(len(numbers), *source.batch))
        run_solve("solve_shifts", (self, numbers, x, source), x, params, self.results)
        return x.like(given) if given else x  # type: ignore[return-value]

    def normal_eigenpairs(
        self, count: int, *, form: str = "full", sites: str | None = None, **options: Any
    ) -> Eigenpairs:
        """The lowest of F^+ F. A Schur complement is on the even sites unless they are given."""
        vectors = self.field(batch=values.count(count, "count"), sites=_sites(form, sites))
        operator = self, values.choice(form, "qcu_form", "form")
        return find_eigenpairs("normal_eigenpairs", operator, vectors, vectors.batch, options)

    def linear_operator(
        self, *, form: str = "full", mode: str = "plain", sites: str | None = None
    ) -> Any:
        """F as a scipy.sparse.linalg.LinearOperator on flattened arrays, on one rank."""
        from scipy.sparse.linalg import LinearOperator

        if self.lattice.ranks > 1:
            raise ValueError("SciPy's sums would miss the other ranks")
        x = self._whole_field(_sites(form, sites))
        if form == "hop" and mode != "normal" and x.sites != "all":
            raise ValueError("the hop takes one parity to the other, so it needs all sites")
        values.choice(form, "qcu_form", "form"), values.choice(mode, "qcu_mode", "mode")
        image, size = x.zeros_like(), math.prod(x.shape)

        def product(vector: NDArray[Any], how: str) -> NDArray[Any]:
            x.load(np.asarray(vector, complex).reshape(x.shape))
            return self.apply(x, form=form, mode=how, out=image).numpy().ravel()

        adjoint = {"plain": "adjoint", "adjoint": "plain"}.get(mode, mode)
        return LinearOperator(
            (size, size), lambda v: product(v, mode), lambda v: product(v, adjoint), dtype=complex
        )


class SpinorQuarks(Dirac):
    """Quarks whose propagator has spins."""

    _gorkov = False

    def propagator(self, source: Source | Propagator | None = None, **options: Any) -> Propagator:
        """M^-1 of a source, by default a point at the origin, converged on every time slice. With
        a chemical potential and four spins it also solves for the antiquark. Options are those of
        `solve`."""
        self.results, params = [], solve_params(options)
        given = point() if source is None else source
        b = given.filled(self.links, self._gorkov) if isinstance(given, Source) else given
        if not isinstance(b, Propagator):
            raise TypeError(f"source is {source!r}, but must be such as qcu.point((0, 0, 0, 0))")
        return self._solve_lines(b, params)

    def _solve_lines(self, b: Propagator, params: Any) -> Propagator:
        line = Propagator(self.lattice, gorkov=b.gorkov)
        run_solve("propagator_solve", (self, line, b), line.columns, params, self.results)
        return line

    def loops(
        self,
        gammas: Sequence[Spin],
        vectors: int,
        *,
        momentum: Momentum = (0, 0, 0),
        dilution: dict[str, Any] | None = None,
        random: Random | None = None,
        **options: Any,
    ) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """Disconnected loops tr[gamma S(x, x)] as [gamma][t], from this many noise vectors: their
        means, and the errors of the real and imaginary parts. `dilution` is as `Spinor.diluted`."""
        solver = solve_params(options)
        params = values.struct(
            "qcu_quark_loop_params",
            vectors=vectors,
            dilution=dilution,
            kind="gorkov" if self._gorkov else "four-spin",
            solve=solver,
        )
        mesons = meson_list([(each, "1") for each in values.sequence(gammas, "gammas")], "meson")
        momenta, shape, _kept = momentum_list(momentum, self.lattice)
        means, errors = np.empty((2, len(mesons), *shape), complex)
        arguments = len(mesons), mesons, momenta, values.pointer(means), values.pointer(errors)
        with self.lattice.progress("loops"):
            self.lattice.call("quark_loops", self, params, self.lattice.draws(random), *arguments)
        return means, errors


def _sites(form: str, sites: str | None) -> str:
    return sites or ("even" if str(form).startswith("schur") else "all")
