"""A caller's arrays, of NumPy, PyTorch or CuPy, as the library's layouts describe them."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ._library import library

COMPLEX, REAL = ("complex64", "complex128"), ("float32", "float64")


def _is_nested(axes: Sequence[tuple[int, int]]) -> bool:
    """Whether each (stride, extent) begins where the one before it ends."""
    return all(b[0] == a[0] * a[1] for a, b in itertools.pairwise(axes))


class Operand:
    """An array where it lies. `device` is its GPU, or None on the host."""

    def __init__(self, array: Any, name: str, kinds: Sequence[str] = COMPLEX) -> None:
        self.name, self.module = name, "numpy"
        self.device: int | None = None
        self.stream = 0
        # CuPy allocates on its current GPU, wherever its arguments lie.
        self._on_its_device: Any = contextlib.nullcontext()
        if hasattr(array, "resolve_conj"):
            self.module = "torch"
            if array.is_conj() or array.is_neg():
                array = array.resolve_conj().resolve_neg()
            if array.is_cuda:
                self.device = array.device.index
                self.stream = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
            elif array.device.type != "cpu":
                raise TypeError(f"{name} is on {array.device}, not on a CUDA GPU or the host")
        elif "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
            self.module, self._on_its_device, self.device = "cupy", array.device, array.device.id
            with self._on_its_device:
                self.stream = sys.modules["cupy"].cuda.get_current_stream().ptr
        elif isinstance(array, np.ma.MaskedArray) and array.mask.any():
            raise TypeError(f"{name} has masked entries; give them values with filled()")
        else:
            array = np.asarray(array)
            if not (array.dtype.isnative and array.flags.aligned):
                array = array.astype(array.dtype.newbyteorder("="))
        self.kind = str(array.dtype).removeprefix("torch.")
        if self.kind not in kinds:
            raise TypeError(f"{name} is {self.kind}, but must be {' or '.join(kinds)}")
        self.item_bytes = np.dtype(self.kind).itemsize
        self.storage = "f32" if self.kind in (COMPLEX[0], REAL[0]) else "f64"
        self._take(array)

    def _take(self, array: Any) -> None:
        self.array, self.shape = array, tuple(array.shape)
        if self.module == "torch":
            self.address = array.data_ptr()
            self.strides = tuple(self.item_bytes * each for each in array.stride())
        else:
            self.address = array.data.ptr if self.module == "cupy" else array.ctypes.data
            self.strides = tuple(array.strides)

    @staticmethod
    def empty(module: str, shape: Sequence[int], kind: str, device: int | None) -> Operand:
        """On that GPU, or on the host."""
        own = importlib.import_module(module)
        if module == "torch":
            place = "cpu" if device is None else f"cuda:{device}"
            array = own.empty(tuple(shape), dtype=getattr(own, kind), device=place)
        else:
            with own.cuda.Device(device) if module == "cupy" else contextlib.nullcontext():
                array = own.empty(shape, kind)
        return Operand(array, "the result", (kind,))

    def is_dense(self, order: Sequence[int]) -> bool:
        """Whether its axes fill one stretch of memory in this order, from the fastest on."""
        axes = [(self.strides[i], self.shape[i]) for i in order if self.shape[i] > 1]
        return _is_nested([(self.item_bytes, 1), *axes])

    def layout(self, batch: int, indices: Sequence[str] | None) -> Any:
        """For the array behind `batch` axes: t, z, y, x, and one for each of these strides of a
        qcu_layout. They may lie in any order that keeps the first four together; without `indices`
        they must be in C's. Any other array is replaced by a copy."""
        axes = list(reversed(range(len(self.shape))))
        own = sorted(axes[: len(axes) - batch], key=lambda i: self.strides[i])
        sites = [i for i in own if i < batch + 4]
        together = _is_nested([(self.strides[i], self.shape[i]) for i in sites])
        layout = library().ffi.new("qcu_layout *")
        if indices is not None and together and self.is_dense(own):
            layout.axis_order = [batch + 3 - i for i in sites]
            layout.site_stride = self.strides[sites[0]]
            for i, member in enumerate(indices, batch + 4):
                setattr(layout, f"{member}_stride", self.strides[i])
        elif not self.is_dense(axes):
            with self._on_its_device:
                self._take(self.array.contiguous() if self.module == "torch" else self.array.copy())
        c = library().c
        layout.precision = c.QCU_F32 if self.storage == "f32" else c.QCU_F64
        layout.memory = c.QCU_HOST_MEMORY if self.device is None else c.QCU_DEVICE_MEMORY
        return layout

    def places(self, batch: int) -> Iterator[Any]:
        """A pointer for each entry of the first `batch` axes."""
        for index in itertools.product(*map(range, self.shape[:batch])):
            offset = sum(i * stride for i, stride in zip(index, self.strides))
            yield library().ffi.cast("void *", self.address + offset)
