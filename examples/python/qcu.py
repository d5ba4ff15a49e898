"""Wilson and clover solves on NumPy arrays, and on PyTorch or CuPy arrays where they lie.

    with qcu.Solver(links, kappa=0.125, csw=1.769) as solver:
        x = solver.solve(b)

Links are [t][z][y][x][direction x y z t][row][column] and spinors [t][z][y][x][spin][colour], in
complex64 or complex128. Axes before a spinor's count sources, which are solved together.
"""

from __future__ import annotations

import contextlib
import ctypes as c
import math
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, TypeVar

import qcu_library as api
from qcu_arguments import Operand, boundaries, count, flag, fraction, real

Array = TypeVar("Array")
METHODS = ("auto", "cg", "bicgstab", "gcr", "mg")
_FORKED_FROM_CUDA = (
    "CUDA does not work in a process forked from one that has used it; start workers with "
    'multiprocessing.get_context("spawn")'
)


class Error(RuntimeError):
    """A failed call, with qcu's message and its qcu_status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.args, self.status), vars(self)


class NotConverged(Error):
    """The true residual missed the tolerance. `solution` is the best one found."""

    solution: Any


@dataclass(frozen=True)
class Result:
    """Of one source. The residual is the true |b - M x| / |b|."""

    iterations: int
    residual: float


class Solver:
    """M = 1 - kappa H + the clover and twisted terms, on a copy of the links.

    `mass` in place of `kappa` divides M by 2 kappa. `boundary` has a factor for each of x, y, z
    and t; by default time is antiperiodic. Threads that share a solver take turns.
    """

    _all: ClassVar[weakref.WeakSet[Solver]] = weakref.WeakSet()
    _cuda_process: ClassVar[int | None] = None  # the one that first used CUDA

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
        self._context, self._gauge, self._dirac = c.c_void_p(), c.c_void_p(), c.c_void_p()
        self._turn, self._why_closed = threading.Lock(), "the solver is closed"
        self._library = api.load()
        self.results: list[Result] = []
        if Solver._cuda_process not in (None, os.getpid()):
            raise Error(_FORKED_FROM_CUDA, api.ERROR_DEVICE)
        if (kappa is None) == (mass is None):
            raise ValueError("give either kappa or mass")
        params = api.DiracParams(
            kappa=0 if kappa is None else real(kappa, "kappa"),
            mass=0 if mass is None else real(mass, "mass"),
            csw=real(csw, "csw"),
            twist=real(twist, "twist"),
            chemical_potential=real(chemical_potential, "chemical_potential"),
            boundary=() if boundary is None else boundaries(boundary),
            normalisation=mass is not None,
        )
        operand = Operand(links, "links")
        if operand.shape[4:] not in ((4, 3, 3), (4, 2, 2)):
            raise ValueError(f"links has shape {operand.shape}, not (T, Z, Y, X, 4, N, N)")
        self._link_shape = operand.shape
        lattice = api.ContextParams(
            api.Four(*operand.shape[3::-1]),
            operand.shape[-1],
            use_device=operand.device is not None,
            device=operand.device or 0,
        )
        self._check(self._library.qcu_context_create(c.byref(self._context), c.byref(lattice)))
        Solver._all.add(self)
        if self._library.qcu_context_describe(self._context).cuda:
            Solver._cuda_process = os.getpid()
        self._call("gauge_create", c.byref(self._gauge))
        self._call("dirac_create", self._gauge, c.byref(params), c.byref(self._dirac))
        self.load_links(operand.array)

    def load_links(self, links: Any) -> None:
        """Takes new links of the same shape."""
        with self._adopt(links, "links") as operand:
            if operand.shape != self._link_shape:
                raise ValueError(f"links has shape {operand.shape}, not {self._link_shape}")
            address = c.c_void_p(operand.address)
            self._call("gauge_import", self._gauge, address, c.byref(operand.layout))

    def apply(self, x: Array, *, adjoint: bool = False) -> Array:
        """M x or its adjoint."""
        with self._fields(x, "x") as (out, source, image):
            self._call("dirac_apply", self._dirac, 0, flag(adjoint, "adjoint"), image, source)
        result: Array = out
        return result

    def solve(
        self,
        b: Array,
        *,
        tolerance: float | None = None,
        max_iterations: int | None = None,
        method: str = "auto",
        adjoint: bool = False,
        slice_tolerance: float | None = None,
    ) -> Array:
        """x with M x = b, like b in type and place. The tolerance is on the true relative residual:
        by default 1e-10, or 1e-6 in complex64. `results` then has an entry per source.

        `slice_tolerance` is for correlators: it also converges each time slice relative to its own
        size, however small. It needs complex128."""
        self.results = []
        if method not in METHODS:
            raise ValueError(f"method is {method!r}, but must be one of {METHODS}")
        params = api.SolveParams(mode=flag(adjoint, "adjoint"), method=METHODS.index(method))
        if tolerance is not None:
            params.tolerance = fraction(tolerance, "tolerance")
        if slice_tolerance is not None:
            params.slice_tolerance = fraction(slice_tolerance, "slice_tolerance")
        if max_iterations is not None:
            params.max_iterations = count(max_iterations, "max_iterations")
        shortfall = None
        with self._fields(b, "b") as (out, source, x):
            found = (api.SolveResult * math.prod(out.shape[:-6]))()
            try:
                self._call("solve", self._dirac, x, source, c.byref(params), found)
            except NotConverged as error:
                shortfall = error
        self.results = [Result(each.iterations, each.residual) for each in found]
        if shortfall is not None:
            shortfall.solution = out
            raise shortfall
        result: Array = out
        return result

    def close(self) -> None:
        """Frees the device's memory now."""
        with self._turn:
            for kind in ("dirac", "gauge", "context"):
                handle = getattr(self, f"_{kind}")
                if handle:
                    getattr(self._library, f"qcu_{kind}_destroy")(handle)
                    handle.value = None

    def __enter__(self) -> Solver:  # noqa: PYI034 (typing.Self needs Python 3.11)
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_library"):
            self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Solver cannot be copied or pickled; make another from the links")

    @staticmethod
    def _after_fork() -> None:
        """The child may neither use nor free a GPU's solver, or one caught in mid-call."""
        for solver in Solver._all:
            if Solver._cuda_process is not None:
                solver._why_closed = _FORKED_FROM_CUDA
            elif solver._turn.locked():
                solver._why_closed = "another thread was using the solver when this process forked"
            else:
                continue
            solver._context.value = solver._gauge.value = solver._dirac.value = None
            solver._turn = threading.Lock()

    def _check(self, status: int) -> None:
        if status:
            short = status in (api.ERROR_STAGNATED, api.ERROR_MAX_ITERATIONS)
            kind = NotConverged if short else Error
            raise kind(self._library.qcu_message(self._context).decode(errors="replace"), status)

    def _call(self, name: str, *arguments: object) -> None:
        self._check(getattr(self._library, f"qcu_{name}")(self._context, *arguments))

    @contextlib.contextmanager
    def _adopt(self, array: Any, name: str) -> Iterator[Operand]:
        """Works on the array's stream, after whatever fills the array. Then it waits, and leaves
        that stream, which its owner may destroy."""
        with self._turn:
            if not self._context:
                raise ValueError(self._why_closed)
            operand = Operand(array, name)
            device = self._library.qcu_context_describe(self._context).device
            if operand.device not in (None, device):
                own = "the CPU" if device < 0 else f"GPU {device}"
                raise ValueError(f"{name} is on GPU {operand.device}, but qcu works on {own}")
            try:
                self._call("context_set_stream", c.c_void_p(operand.stream))
                yield operand
            finally:
                self._call("context_set_stream", None)

    @contextlib.contextmanager
    def _fields(self, array: Any, name: str) -> Iterator[tuple[Any, c.c_void_p, c.c_void_p]]:
        """Yields a new array, a batch that holds the given one, and the batch that fills the new."""
        with self._adopt(array, name) as given, contextlib.ExitStack() as cleanup:
            one = (*self._link_shape[:4], 4, self._link_shape[-1])
            columns = math.prod(given.shape[:-6])
            if given.shape[-6:] != one or columns == 0:
                raise ValueError(f"{name} has shape {given.shape}, which must be or end in {one}")
            out = given.empty_like()
            batches = c.c_void_p(), c.c_void_p()

            def move(verb: str, batch: c.c_void_p, operand: Operand) -> None:
                for i in range(columns):
                    column = c.c_void_p(self._library.qcu_spinor_column(batch, i))
                    place = c.c_void_p(operand.address + i * math.prod(one) * operand.item_bytes)
                    self._call(f"spinor_{verb}", column, place, c.byref(operand.layout))

            for batch in batches:
                params = api.SpinorParams(given.layout.precision, columns=columns)
                self._call("spinor_create", c.byref(params), c.byref(batch))
                cleanup.callback(self._library.qcu_spinor_destroy, batch)
            move("import", batches[0], given)
            yield out.array, *batches
            move("export", batches[1], out)


os.register_at_fork(after_in_child=Solver._after_fork)
