"""From Python's values to C's. ctypes and NumPy would drop imaginary parts and high bits, and take
any object for a flag; here a value keeps its meaning or is refused."""

from __future__ import annotations

import cmath
import contextlib
import math
import numbers
import sys
from collections import abc
from typing import Any

import numpy as np
import qcu_library as api


def _plain(value: Any) -> Any:
    """The Python number in a scalar of NumPy, PyTorch or CuPy."""
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        return None
    return value.item() if getattr(value, "ndim", None) == 0 else value


def number(value: Any, name: str) -> complex:
    plain: Any = _plain(value)
    if isinstance(plain, bool) or not isinstance(plain, numbers.Number):
        raise TypeError(f"{name} is {value!r}, but must be a number")
    return complex(plain)  # type: ignore[call-overload, no-any-return]


def real(value: Any, name: str) -> float:
    z = number(value, name)
    if z.imag != 0:
        raise TypeError(f"{name} is {value}, but must be real")
    return z.real


def fraction(value: Any, name: str) -> float:
    size = real(value, name)
    if not 0 < size < 1:
        raise ValueError(f"{name} is {value}, but must lie between 0 and 1")
    return size


def count(value: Any, name: str) -> int:
    size = real(value, name)
    if not (size.is_integer() and 0 < size < 2**31):
        raise ValueError(f"{name} is {value}, but must be a positive whole number below 2^31")
    return int(size)


def flag(value: Any, name: str) -> bool:
    plain = _plain(value)
    if not isinstance(plain, int) or plain not in (0, 1):
        raise TypeError(f"{name} is {value!r}, but must be True or False")
    return bool(plain)


def boundaries(factors: Any) -> tuple[api.Boundary, ...]:
    unordered = isinstance(factors, abc.Mapping | abc.Set)
    if unordered or not hasattr(factors, "__len__") or len(factors) != 4:
        raise ValueError("boundary needs a sequence of four factors, for x, y, z and t")
    return tuple(_boundary(number(factor, "a factor of boundary")) for factor in factors)


def _boundary(factor: complex) -> api.Boundary:
    kinds: dict[complex, int] = {
        1: api.BOUNDARY_PERIODIC,
        -1: api.BOUNDARY_ANTIPERIODIC,
        0: api.BOUNDARY_OPEN,
    }
    if factor in kinds:
        return api.Boundary(kind=kinds[factor])
    if not math.isclose(abs(factor), 1, abs_tol=1e-12):
        raise ValueError(f"a boundary is 1, -1, 0 or a phase, not {factor}")
    return api.Boundary(angle=cmath.phase(factor), kind=api.BOUNDARY_PHASE)


class Operand:
    """A dense complex array of any of the three libraries."""

    def __init__(self, array: Any, name: str) -> None:
        self.module: Any = np
        self.device: int | None = None
        self.stream = 0
        # CuPy allocates on its current GPU, wherever its arguments lie.
        self._on_its_device: Any = contextlib.nullcontext()
        if hasattr(array, "resolve_conj"):
            self.module = sys.modules["torch"]
            array = array.detach().resolve_conj().resolve_neg().contiguous()
            self.address = array.data_ptr()
            if array.is_cuda:
                self.device = array.device.index
                self.stream = self.module.cuda.current_stream(array.device).cuda_stream
            elif array.device.type != "cpu":
                raise TypeError(f"{name} is on {array.device}, not on a CUDA GPU or the host")
        elif "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
            self.module, self._on_its_device = sys.modules["cupy"], array.device
            with self._on_its_device:
                array = self.module.ascontiguousarray(array)
                self.stream = self.module.cuda.get_current_stream().ptr
            self.address, self.device = array.data.ptr, array.device.id
        elif isinstance(array, np.ma.MaskedArray) and array.mask.any():
            raise TypeError(f"{name} has masked entries; give them values with filled()")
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

    def empty_like(self) -> Operand:
        with self._on_its_device:
            return Operand(self.module.empty_like(self.array), "the result")
