"""Spinors and fields of other shapes, which stay on the lattice's device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from ._arrays import Operand
from ._library import library
from ._sites import OnSites
from .lattice import Handle, Lattice, Random

if TYPE_CHECKING:
    from .gauge import Gauge

Same = TypeVar("Same", bound="Field")


def axis_number(axis: str) -> int:
    """Axes have names, since lists count from x but arrays from t."""
    if not isinstance(axis, str) or axis not in ("x", "y", "z", "t"):
        raise ValueError(f"axis is {axis!r}, but must be 'x', 'y', 'z' or 't'")
    return "xyzt".index(axis)


def batch_of(
    lattice: Lattice, given: Operand, sites: str, site_shape: Sequence[int]
) -> tuple[int, ...]:
    """The axes of an array that come before those of one column."""
    x, y, z, t = lattice.local_shape
    one = t, z, y, x if sites == "all" else x // 2, *site_shape
    if given.shape[-len(one) :] != one or 0 in given.shape:
        raise ValueError(f"{given.name} has shape {given.shape}, which must be or end in {one}")
    return tuple(given.shape[: -len(one)])


class Field(OnSites):
    """`copies` times `numbers` complex numbers at each site, zero at first.

    `batch` is the number or the shape of its columns, which go through each call together. `sites`
    is "all", "even" or "odd", and `storage` "f64", "f32" or "i16". `+`, `-`, and `*` and `/` by a
    number work on the device.
    """

    _c_name = "field"
    _strides: Sequence[str] | None = ("row", "colour")
    __array_ufunc__ = None  # so that NumPy's scalars leave their products to this class

    def __init__(
        self,
        lattice: Lattice,
        numbers: int,
        copies: int = 1,
        *,
        batch: int | Sequence[int] = (),
        sites: str = "all",
        storage: str = "f64",
    ) -> None:
        self.site_shape = values.count(copies, "copies"), values.count(numbers, "numbers")
        self._allocate(lattice, self.site_shape, batch, sites, storage)

    def _allocate(
        self, lattice: Lattice, shape: Sequence[int], batch: Any, sites: str, storage: str
    ) -> None:
        extents = batch if np.ndim(batch) else [batch]
        self.batch = tuple(values.count(each, "batch") for each in extents)
        self.sites, self.storage, self._c_shape = sites, storage, shape
        params = values.struct(
            "qcu_field_params",
            shape={"copies": shape[0], "reals": 2 * shape[1]},
            storage=storage,
            sites=sites,
            columns=math.prod(self.batch),
        )
        if not params.storage:
            raise ValueError("storage must be 'f64', 'f32' or 'i16'")
        self._create(lattice, "field", params)

    def zeros_like(
        self: Same,
        *,
        batch: int | Sequence[int] | None = None,
        sites: str | None = None,
        storage: str | None = None,
    ) -> Same:
        """A zero field that differs only in what is given."""
        new = object.__new__(type(self))
        new.site_shape = self.site_shape
        batch = self.batch if batch is None else batch
        new._allocate(
            self.lattice, self._c_shape, batch, sites or self.sites, storage or self.storage
        )
        return new

    def _take(self: Same, given: Operand) -> Same:
        self._move("import", given)
        return self

    def view_of(self: Same, handle: Any, owner: Handle | None) -> Same:
        """A field of this kind at a handle that `owner` keeps alive."""
        found = values.members_of(library().c.qcu_field_describe(handle))
        view = object.__new__(type(self))
        view.site_shape, view._c_shape = self.site_shape, self._c_shape
        view.sites, view.storage, columns = found["sites"], found["storage"], found["columns"]
        view.batch = self.batch if columns == self.columns else (columns,) * (columns > 1)
        view._view(self.lattice, handle, owner)
        return view

    @property
    def columns(self) -> int:
        return math.prod(self.batch)

    def _columns(self) -> list[Any]:
        return [library().c.qcu_field_column(self.handle, i) for i in range(self.columns)]

    def column(self: Same, index: int) -> Same:
        """One column of the batch, which shares its memory."""
        index = values.whole(index, "index", 0, self.columns)
        view = self.view_of(library().c.qcu_field_column(self.handle, index), self)
        view.batch = ()
        return view

    def part(self: Same, sites: str) -> Same:
        """Its "even" or "odd" sites, which share its memory."""
        handle = library().c.qcu_field_part(self.handle, values.choice(sites, "qcu_sites", "sites"))
        if not handle:
            raise ValueError(f"the field is on {self.sites} sites, and lacks the {sites} ones")
        return self.view_of(handle, self)

    def copy(self: Same, storage: str | None = None) -> Same:
        new = self.zeros_like(storage=storage)
        new.assign(self)
        return new

    def assign(self, other: Field) -> None:
        """Takes the numbers of a field in any storage."""
        self.lattice.call("copy", other, self)

    def fill_noise(self, kind: str = "gaussian", random: Random | None = None) -> None:
        """ "gaussian", "z2" or "complex-z2", with <|z|^2> = 1."""
        noise = values.choice(kind, "qcu_noise", "kind")
        self.lattice.call("source_noise", self, noise, self.lattice.draws(random))

    def norm2(self) -> float:
        """The sum of |z|^2 over all sites, columns and ranks."""
        return float(self.lattice.measure("double", "norm2", self))

    def dot(self, other: Field) -> complex:
        """The same sum of conj(self) other."""
        return complex(self.lattice.measure("qcu_complex_f64", "dot", self, other))

    def slice_norms(self, axis: str = "t") -> NDArray[np.float64]:
        """The sum of |z|^2 over each slice across the axis."""
        norms = np.empty(self.lattice.shape[axis_number(axis)])
        self.lattice.call("spinor_slice_norms", self, axis_number(axis), values.pointer(norms))
        return norms

    def shifted(self: Same, axis: str, steps: int = 1) -> Same:
        """new(x) = self(x + steps along the axis), periodically and without links."""
        steps = values.whole(steps, "steps")
        other = {"even": "odd", "odd": "even"}.get(self.sites) if steps % 2 else None
        new = self.zeros_like(sites=other)
        self.lattice.call("field_shift", new, self, axis_number(axis), steps)
        return new

    def transform(self, g: Field, *, inverse: bool = False) -> None:
        """Applies a gauge transformation to each colour vector."""
        self.lattice.call("transform_field", g, values.flag(inverse, "inverse"), self)

    def add(self, factor: complex, other: Field) -> None:
        """self += factor other, in one pass."""
        z = values.number(factor, "factor")
        if z.imag == 0:
            self.lattice.call("axpy", z.real, other, self)
        else:
            self.lattice.call("caxpy", (z.real, z.imag), other, self)

    def __iadd__(self: Same, other: Field) -> Same:
        self.lattice.call("xpy", other, self)
        return self

    def __isub__(self: Same, other: Field) -> Same:
        self.lattice.call("mxpy", other, self)
        return self

    def __imul__(self: Same, factor: complex) -> Same:
        z = values.number(factor, "a field's factor")
        if z.imag == 0:
            self.lattice.call("ax", z.real, self)
        else:
            self.lattice.call("caxpby", (0, 0), self, (z.real, z.imag), self)
        return self

    def __add__(self: Same, other: Field) -> Same:
        return self.copy().__iadd__(other)

    def __sub__(self: Same, other: Field) -> Same:
        return self.copy().__isub__(other)

    def __mul__(self: Same, factor: complex) -> Same:
        return self.copy().__imul__(factor)

    __rmul__ = __mul__

    def __truediv__(self: Same, divisor: complex) -> Same:
        return self * (1 / values.number(divisor, "a field's divisor"))

    def __neg__(self: Same) -> Same:
        return self * -1


class Spinor(Field):
    """[spin][colour] at each site, zero at first: four spins, or eight in a Gor'kov field."""

    _c_name = "spinor"

    def __init__(
        self,
        lattice: Lattice,
        *,
        gorkov: bool = False,
        batch: int | Sequence[int] = (),
        sites: str = "all",
        storage: str = "f64",
    ) -> None:
        copies = 1 + values.flag(gorkov, "gorkov")
        if copies == 2 and lattice.colours != 2:
            raise ValueError("a Gor'kov field needs two colours")
        self.site_shape = 4 * copies, lattice.colours
        self._allocate(lattice, (copies, 4 * lattice.colours), batch, sites, storage)

    @staticmethod
    def from_array(lattice: Lattice, array: Any, *, sites: str = "all") -> Spinor:
        """In the array's precision. Axes before [t][z][y][x][spin][colour] are its batch."""
        return Spinor.from_operand(lattice, Operand(array, "the array"), sites)

    @staticmethod
    def from_operand(lattice: Lattice, given: Operand, sites: str) -> Spinor:
        gorkov = given.shape[-2:] == (8, 2) == (8, lattice.colours)
        batch = batch_of(lattice, given, sites, (8 if gorkov else 4, lattice.colours))
        spinor = Spinor(lattice, gorkov=gorkov, batch=batch, sites=sites, storage=given.storage)
        return spinor._take(given)

    def set_point(self, site: Sequence[int], spin: int, colour: int) -> None:
        """1 in one component at the site (x, y, z, t), and zero elsewhere."""
        where = values.integers(site, "site", 4)
        component = values.whole(spin, "spin"), values.whole(colour, "colour")
        self.lattice.call("source_point", self, where, *component)

    def set_wall(self, t: int, spin: int, colour: int) -> None:
        """The same on all of a time slice."""
        component = values.whole(spin, "spin"), values.whole(colour, "colour")
        self.lattice.call("source_wall", self, values.whole(t, "t"), *component)

    def diluted(
        self, *, time: int = 0, parity: bool = False, spin: bool = False, colour: bool = False
    ) -> Spinor:
        """A batch of the parts of this noise. Slices a multiple of `time` apart go together."""
        how = values.struct("qcu_dilution", time=time, parity=parity, spin=spin, colour=colour)
        parts = self.zeros_like(batch=max(library().c.qcu_dilution_parts(self.handle, how), 1))
        self.lattice.call("source_diluted", parts, self, how, 0)
        return parts

    def smear(self, links: Gauge, width: float, steps: int) -> None:
        """Gaussian smearing in space: (1 + width^2 / (4 steps) Laplacian)^steps."""
        how = values.real(width, "width"), values.whole(steps, "steps")
        self.lattice.call("smear_gaussian", links, *how, self)

    def laplacian(self, links: Gauge, axis: str = "t") -> Spinor:
        """The covariant Laplacian within the slices across the axis."""
        new = self.zeros_like()
        self.lattice.call("laplacian", links, axis_number(axis), new, self)
        return new
