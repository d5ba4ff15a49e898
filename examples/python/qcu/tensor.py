"""Fields with a small tensor at each site, for algebra of one's own on the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._arrays import COMPLEX, REAL, Operand
from ._library import library
from ._sites import OnSites
from .fields import Spinor
from .gauge import Gauge
from .lattice import Lattice


class Tensor(OnSites):
    """A tensor of `site_shape` at each site, zero at first; with `uniform`, one for all sites.

    With `memory` it lives in that dense array on the lattice's device, and nothing is copied:
    [parity][site_shape...][n / 2], where n numbers the sites with x fastest.
    """

    _c_name = "tensor"

    def __init__(
        self,
        lattice: Lattice,
        site_shape: Sequence[int],
        *,
        real: bool = False,
        storage: str = "f64",
        uniform: bool = False,
        memory: Any = None,
    ) -> None:
        extents = values.sequence(site_shape, "site_shape")
        self.site_shape = tuple(values.count(each, "site_shape") for each in extents)
        self.storage, self.real, self.uniform = storage, real, uniform
        self._kinds = REAL if real else COMPLEX
        shape = [*self.site_shape, *[0] * (library().c.QCU_MAX_RANK - len(extents))]
        params = values.struct(
            "qcu_tensor_params", shape=shape, precision=storage, real_valued=real, uniform=uniform
        )
        if memory is not None:
            self._memory = given = Operand(memory, "memory", [self._kinds[storage == "f64"]])
            wanted = 2, *self.site_shape, int(np.prod(lattice.local_shape)) // 2
            if uniform or given.shape != wanted:
                raise ValueError(f"memory has shape {given.shape}, not {wanted}")
            writable = given.module != "numpy" or given.array.flags.writeable
            usable = writable and given.array is memory and given.device == lattice.device
            if not usable or not given.is_dense(range(len(wanted))[::-1]):
                raise ValueError("memory must be dense, writable, and on the lattice's device")
            params.memory = next(given.places(0))
        self._create(lattice, "tensor", params)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.site_shape if self.uniform else super().shape

    @staticmethod
    def from_array(lattice: Lattice, array: Any, *, uniform: bool = False) -> Tensor:
        """A copy of [t][z][y][x][site_shape...], or of one tensor for all sites."""
        given = Operand(array, "the array", COMPLEX + REAL)
        shape, real = given.shape[0 if uniform else 4 :], given.kind in REAL
        tensor = Tensor(lattice, shape, real=real, storage=given.storage, uniform=uniform)
        tensor._move("import", given)
        return tensor

    @staticmethod
    def of(field: Spinor | Gauge) -> Tensor:
        """A copy of the links, or of a spinor with its batch as the first indices."""
        tensor = Tensor(field.lattice, field.batch + field.site_shape)
        field.lattice.call(f"tensor_from_{field._c_name}", tensor, field)
        return tensor

    def store(self, field: Spinor | Gauge) -> None:
        """The way back."""
        self.lattice.call(f"tensor_to_{field._c_name}", self, field)

    def _result(self, name: str, shape: Sequence[int], *arguments: Any, real: Any = None) -> Tensor:
        out = Tensor(
            self.lattice, shape, real=self.real if real is None else real, storage=self.storage
        )
        self.lattice.call(f"tensor_{name}", out, *arguments)
        return out

    def copy(self) -> Tensor:
        return self._result("copy", self.site_shape, self)

    def __abs__(self) -> Tensor:
        return self._result("abs", self.site_shape, self, real=True)

    def sqrt(self) -> Tensor:
        return self._result("sqrt", self.site_shape, self)

    def exponential(self) -> Tensor:
        """Of the matrix in the last two indices, as are `determinant` and `qr`."""
        return self._result("exponential", self.site_shape, self)

    def determinant(self) -> Tensor:
        return self._result("determinant", self.site_shape[:-2], self)

    def qr(self) -> tuple[Tensor, Tensor]:
        *outer, rows, columns = self.site_shape
        k = min(rows, columns)
        r = Tensor(self.lattice, (*outer, k, columns), real=self.real, storage=self.storage)
        return self._result("qr", (*outer, rows, k), r, self), r

    def rolled(self, shifts: Sequence[int]) -> Tensor:
        """new(x) = self(x - shifts), with shifts along x, y, z and t."""
        return self._result("roll", self.site_shape, self, values.integers(shifts, "shifts", 4))

    def combine(self, own: complex, factor: complex, other: Tensor) -> None:
        """self = own self + factor other."""
        a, b = values.number(factor, "factor"), values.number(own, "own")
        self.lattice.call("tensor_caxpby", (a.real, a.imag), other, (b.real, b.imag), self)

    def dot(self, other: Tensor) -> complex:
        """The sum of conj(self) other over all entries, sites and ranks."""
        return complex(self.lattice.measure("qcu_complex_f64", "tensor_vdot", self, other))


def _contraction(subscripts: str, operands: Sequence[Tensor]) -> tuple[Any, tuple[int, ...]]:
    """The first arguments of an einsum, and the result's shape, which NumPy finds on no sites."""
    if not operands or not all(isinstance(each, Tensor) for each in operands):
        raise TypeError("the operands must be Tensors; Tensor.of and Tensor.from_array make them")
    text = values.text(subscripts, "subscripts")
    stand_ins = [np.broadcast_to(False, each.site_shape) for each in operands]
    shape = np.einsum(subscripts.replace("*", ""), *stand_ins).shape
    return (text, len(operands), [each.handle for each in operands]), shape


def einsum(subscripts: str, *operands: Tensor) -> Tensor:
    """NumPy's einsum over the site's indices. A * after an operand's indices conjugates it."""
    arguments, shape = _contraction(subscripts, operands)
    real, first = all(each.real for each in operands), operands[0]
    out = Tensor(first.lattice, shape, real=real, storage=first.storage)
    first.lattice.call("einsum", *arguments, out)
    return out


def einsum_slices(subscripts: str, *operands: Tensor) -> NDArray[np.complex128]:
    """The same, summed over each time slice, which is the first axis."""
    arguments, shape = _contraction(subscripts, operands)
    lattice = operands[0].lattice
    sums = np.empty((lattice.shape[3], *shape), complex)
    lattice.call("einsum_slices", *arguments, sums.size, values.pointer(sums))
    return sums
