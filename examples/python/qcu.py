"""Wilson and clover solves on NumPy arrays, and on PyTorch or CuPy arrays where they lie.

    with qcu.Solver(links, kappa=0.125, csw=1.769) as solver:
        x = solver.solve(b)

Links are [t][z][y][x][direction x y z t][row][column] and spinors [t][z][y][x][spin][colour], in
complex64 or complex128. Axes before a spinor's count sources, which are solved together.
"""

from __future__ import annotations

import cmath
import contextlib
import ctypes as c
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import qcu_library as api

Array = TypeVar("Array")
METHODS = ("auto", "cg", "bicgstab", "gcr", "mg")


class Error(RuntimeError):
    """A failed call, with qcu's message and its qcu_status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotConverged(Error):
    """The true residual missed the tolerance. `solution` is the best one found."""

    solution: Any


@dataclass(frozen=True)
class Result:
    """Of one source. The residual is the true |b - M x| / |b|."""

    iterations: int
    residual: float


class _Operand:
    """A dense complex array of any of the three libraries."""

    def __init__(self, array: Any, name: str) -> None:
        self.module: Any = np
        self.device: int | None = None
        self.stream = 0
        if hasattr(array, "resolve_conj"):
            self.module = sys.modules["torch"]
            array = array.detach().resolve_conj().resolve_neg().contiguous()
            self.address = array.data_ptr()
            if array.is_cuda:
                self.device = array.device.index
                self.stream = self.module.cuda.current_stream(array.device).cuda_stream
            elif array.device.type != "cpu":
                raise TypeError(f"{name} is on {array.device}, not on a CUDA GPU or the host")
        elif type(array).__module__.partition(".")[0] == "cupy":
            self.module = sys.modules["cupy"]
            array = self.module.ascontiguousarray(array)
            self.address, self.device = array.data.ptr, array.device.id
            self.stream = self.module.cuda.get_current_stream(self.device).ptr
        else:
            array = np.asarray(array)
            array = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
            self.address = array.ctypes.data
        self.array, self.shape = array, tuple(array.shape)
        kind = str(array.dtype).removeprefix("torch.")
        if kind not in ("complex64", "complex128"):
            raise TypeError(f"{name} is {kind}, but must be complex64 or complex128")
        self.item_bytes = 8 if kind == "complex64" else 16
        self.layout = api.Layout(
            precision=api.F32 if kind == "complex64" else api.F64,
            memory=api.HOST_MEMORY if self.device is None else api.DEVICE_MEMORY,
        )


def _boundary(factor: complex) -> api.Boundary:
    if factor in (1, -1, 0):
        return api.Boundary(kind=1 + (1, -1, 0).index(factor))
    if not math.isclose(abs(factor), 1, abs_tol=1e-12):
        raise ValueError(f"a boundary is 1, -1, 0 or a phase, not {factor}")
    return api.Boundary(angle=cmath.phase(factor), kind=4)


class Solver:
    """M = 1 - kappa H + the clover and twisted terms, on a copy of the links.

    `mass` in place of `kappa` divides M by 2 kappa. `boundary` has a factor for each of x, y, z
    and t; by default time is antiperiodic.
    """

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
        self._library = api.load()
        self.results: list[Result] = []
        if (kappa is None) == (mass is None):
            raise ValueError("give either kappa or mass")
        if boundary is not None and len(boundary) != 4:
            raise ValueError("boundary needs four factors, for x, y, z and t")
        operand = _Operand(links, "links")
        if operand.shape[4:] not in ((4, 3, 3), (4, 2, 2)):
            raise ValueError(f"links has shape {operand.shape}, not (T, Z, Y, X, 4, N, N)")
        self._link_shape = operand.shape
        lattice = api.ContextParams(
            api.Four(*operand.shape[3::-1]),
            operand.shape[-1],
            use_device=operand.device is not None,
            device=operand.device or 0,
        )
        params = api.DiracParams(kappa or 0, mass or 0, csw, 0, twist, chemical_potential)
        params.normalisation = mass is not None
        for axis, factor in enumerate(boundary if boundary is not None else ()):
            params.boundary[axis] = _boundary(factor)
        self._check(self._library.qcu_context_create(c.byref(self._context), c.byref(lattice)))
        self._call("gauge_create", c.byref(self._gauge))
        self._call("dirac_create", self._gauge, c.byref(params), c.byref(self._dirac))
        self.load_links(links)

    def load_links(self, links: Any) -> None:
        """Takes new links of the same shape."""
        operand = self._adopt(links, "links")
        if operand.shape != self._link_shape:
            raise ValueError(f"links has shape {operand.shape}, not {self._link_shape}")
        address = c.c_void_p(operand.address)
        self._call("gauge_import", self._gauge, address, c.byref(operand.layout))

    def apply(self, x: Array, *, adjoint: bool = False) -> Array:
        """M x or its adjoint."""
        with self._fields(x, "x") as (out, source, image):
            self._call("dirac_apply", self._dirac, 0, int(adjoint), image, source)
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
    ) -> Array:
        """x with M x = b, like b in type and place. The tolerance is on the true relative residual:
        by default 1e-10, or 1e-6 in complex64. `results` then has an entry per source."""
        if method not in METHODS:
            raise ValueError(f"method is {method!r}, but must be one of {METHODS}")
        if tolerance == 0 or (max_iterations is not None and not 0 < max_iterations < 2**31):
            raise ValueError("tolerance and max_iterations must be positive")
        params = api.SolveParams(tolerance or 0, mode=int(adjoint), method=METHODS.index(method))
        params.max_iterations = max_iterations or 0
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

    def _check(self, status: int) -> None:
        if status:
            kind = NotConverged if status in (api.STAGNATED, api.MAX_ITERATIONS) else Error
            raise kind(self._library.qcu_message(self._context).decode(errors="replace"), status)

    def _call(self, name: str, *arguments: object) -> None:
        self._check(getattr(self._library, f"qcu_{name}")(self._context, *arguments))

    def _adopt(self, array: Any, name: str) -> _Operand:
        """Later work goes to the array's stream, after whatever fills the array."""
        if not self._context:
            raise ValueError("the solver is closed")
        operand = _Operand(array, name)
        device = self._library.qcu_context_describe(self._context).device
        if operand.device not in (None, device):
            own = "the CPU" if device < 0 else f"GPU {device}"
            raise ValueError(f"{name} is on GPU {operand.device}, but qcu works on {own}")
        self._call("context_set_stream", c.c_void_p(operand.stream))
        return operand

    @contextlib.contextmanager
    def _fields(self, array: Any, name: str) -> Iterator[tuple[Any, c.c_void_p, c.c_void_p]]:
        """Yields a new array, a batch that holds the given one, and the batch that fills the new."""
        given = self._adopt(array, name)
        one = (*self._link_shape[:4], 4, self._link_shape[-1])
        columns = math.prod(given.shape[:-6])
        if given.shape[-6:] != one or columns == 0:
            raise ValueError(f"{name} has shape {given.shape}, which must be or end in {one}")
        out = _Operand(given.module.empty_like(given.array), "the result")
        batches = c.c_void_p(), c.c_void_p()

        def move(verb: str, batch: c.c_void_p, operand: _Operand) -> None:
            for i in range(columns):
                column = c.c_void_p(self._library.qcu_spinor_column(batch, i))
                place = c.c_void_p(operand.address + i * math.prod(one) * operand.item_bytes)
                self._call(f"spinor_{verb}", column, place, c.byref(operand.layout))

        try:
            for batch in batches:
                params = api.SpinorParams(given.layout.precision, columns=columns)
                self._call("spinor_create", c.byref(params), c.byref(batch))
            move("import", batches[0], given)
            yield out.array, *batches
            move("export", batches[1], out)
            self._call("context_set_stream", None)
        finally:
            for batch in batches:
                self._library.qcu_spinor_destroy(batch)
