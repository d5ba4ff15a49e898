"""What all objects with numbers at each site share: their exchange with arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import COMPLEX, Operand
from .lattice import Handle


class OnSites(Handle):
    """Its arrays are [batch...][t][z][y][x][site's indices...] for this rank's sites, with x
    halved on one parity. They are read and written where they lie, on the host or the GPU."""

    batch: tuple[int, ...] = ()
    sites = "all"
    storage = "f64"
    site_shape: tuple[int, ...]
    _c_name: str
    _strides: Sequence[str] | None = None  # of a qcu_layout, for the site's indices
    _kinds = COMPLEX

    @property
    def shape(self) -> tuple[int, ...]:
        """That of its arrays."""
        x, y, z, t = self.lattice.local_shape
        return *self.batch, t, z, y, x if self.sites == "all" else x // 2, *self.site_shape

    def _columns(self) -> list[Any]:
        return [self]

    def _move(self, verb: str, operand: Operand) -> None:
        if operand.shape != self.shape:
            raise ValueError(f"{operand.name} has shape {operand.shape}, not {self.shape}")
        batch = len(self.batch)
        layout = operand.layout(batch, self._strides if self.sites == "all" else None)
        with self.lattice.following(operand):
            for column, place in zip(self._columns(), operand.places(batch)):
                self.lattice.call(f"{self._c_name}_{verb}", column, place, self._wrapped(layout))

    def _wrapped(self, layout: Any) -> Any:
        return layout

    def load(self, array: Any) -> None:
        """Takes the numbers of a NumPy, PyTorch or CuPy array."""
        self._move("import", Operand(array, "the array", self._kinds))

    def _exported(self, module: str, device: int | None, storage: str | None = None) -> Any:
        kind = self._kinds[(storage or self.storage) == "f64"]
        result = Operand.empty(module, self.shape, kind, device)
        self._move("export", result)
        return result.array

    def like(self, operand: Operand) -> Any:
        """A new array with the library, place and precision of another."""
        return self._exported(operand.module, operand.device, operand.storage)

    def numpy(self) -> NDArray[Any]:
        """A new NumPy array."""
        array: NDArray[Any] = self._exported("numpy", None)
        return array

    def torch(self) -> Any:
        """A new PyTorch tensor on the lattice's device."""
        return self._exported("torch", self.lattice.device)

    def cupy(self) -> Any:
        """A new CuPy array on the lattice's GPU."""
        if self.lattice.device is None:
            raise ValueError("CuPy's arrays are on a GPU, but qcu works on the CPU")
        return self._exported("cupy", self.lattice.device)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a field lies in an order of its own, so its array is a copy")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.shape}, {self.storage}, on {self.sites} sites>"
