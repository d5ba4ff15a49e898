"""What every solve shares, and solves and eigenpairs of an operator written in Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from . import _values as values
from ._library import library
from .errors import NotConverged
from .fields import Field
from .spectrum import Eigenpairs, find_eigenpairs

Same = TypeVar("Same", bound=Field)


@dataclass(frozen=True)
class Result:
    """Of one column. The residual is the true |b - A x| / |b|."""

    iterations: int
    residual: float
    method: str
    precision: str


def solve_params(options: dict[str, Any]) -> Any:
    for name in ("tolerance", "slice_tolerance"):
        if options.get(name) is not None and not options.get("absolute"):
            values.fraction(options[name], name)
    if options.get("max_iterations") is not None:
        values.count(options["max_iterations"], "max_iterations")
    return values.struct("qcu_solve_params", **options)


def by_slices(options: dict[str, Any]) -> dict[str, Any]:
    """With the slice_tolerance that a propagator has by default."""
    given = None if options.get("absolute") else options.get("tolerance")
    usual = 1e-8 if given is None else min(100 * values.fraction(given, "tolerance"), 1e-3)
    return options if options.get("slice_tolerance") else options | {"slice_tolerance": usual}


def run_solve(
    call: str, before: Sequence[Any], x: Field, params: Any, found: list[Result], *after: Any
) -> None:
    """qcu_CALL(context, before..., params, results, after...). `found` gets a result for each
    column of x."""
    results = library().ffi.new("qcu_solve_result[]", x.columns)
    try:
        with x.lattice.progress("solve"):
            x.lattice.call(call, *before, params, results, *after)
    except NotConverged as error:
        error.solution = x
        found.extend(values.record(Result, each) for each in results)
        raise
    found.extend(values.record(Result, each) for each in results)


def shift_list(shifts: Sequence[float]) -> Any:
    numbers = [values.real(each, "a shift") for each in values.sequence(shifts, "shifts")]
    return values.pointer(np.array(numbers))


class Operator:
    """A linear operator of one's own. `apply(out, x)` sets one field from another, both valid
    during the call only. `positive` says that it is Hermitian and positive definite, and with
    `mixed` it also gets f32 fields. An `adjoint` lets CG solve any system."""

    def __init__(
        self,
        apply: Callable[[Any, Any], object],
        adjoint: Callable[[Any, Any], object] | None = None,
        *,
        positive: bool = False,
        mixed: bool = False,
    ) -> None:
        self._functions = apply, adjoint
        self._traits = {"hermitian": positive, "takes_f32": mixed}
        self.results: list[Result] = []

    def _for_c(self, like: Field) -> tuple[Any, list[Any]]:
        """A qcu_operator, and the callbacks that it points to."""
        api = library()

        def wrapped(function: Callable[[Any, Any], object]) -> Any:
            def call(context: Any, user: Any, to: Any, source: Any) -> int:
                with like.view_of(to, None) as out, like.view_of(source, None) as x:
                    out.batch = x.batch = ()
                    returned = function(out, x)
                    if returned is not None and returned is not out:
                        raise TypeError("an Operator's function sets `out`, and returns nothing")
                return 0

            return api.callback("qcu_apply_function", call, api.c.QCU_ERROR_ARGUMENT)

        kept = [api.ffi.NULL if each is None else wrapped(each) for each in self._functions]
        return values.struct(
            "qcu_operator", apply=kept[0], apply_adjoint=kept[1], **self._traits
        ), kept

    def solve(self, b: Same, **options: Any) -> Same:
        """x with A x = b. Options are the members of qcu_solve_params."""
        x, (op, _kept), self.results = b.zeros_like(), self._for_c(b), []
        run_solve("solve_operator", (op, x, b), x, solve_params(options), self.results)
        return x

    def eigenpairs(self, like: Field, count: int, **options: Any) -> Eigenpairs:
        """The lowest of a Hermitian operator on such fields. Options: qcu_eigen_params."""
        vectors = like.zeros_like(batch=values.count(count, "count"), storage="f64")
        op, _kept = self._for_c(like)
        return find_eigenpairs("operator_eigenpairs", (op,), vectors, (vectors.columns,), options)
