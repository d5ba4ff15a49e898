"""Eigenvalues with their vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from . import files
from ._library import library
from ._values import Path
from .fields import Field, Spinor
from .lattice import Lattice


@dataclass(frozen=True)
class Eigenpairs:
    """Column k of `vectors` has values[..., k]. The true residuals are None after `read`."""

    values: NDArray[np.float64]
    vectors: Field
    residuals: NDArray[np.float64] | None = None

    def write(self, path: Path, *, note: str | None = None, **options: Any) -> None:
        """As a SciDAC file with checksums. Options: `overwrite` and `precision`."""
        params, _words = files.write_params(note, **options)
        numbers = values.pointer(np.ascontiguousarray(self.values, float))
        name = values.text(path, "path")
        self.vectors.lattice.call(
            "eigenpairs_write", self.vectors, self.values.size, numbers, name, params
        )

    @staticmethod
    def read(path: Path, lattice: Lattice) -> Eigenpairs:
        info = files.inspect_fields(path)
        shape, count = info["field"]["shape"], info["field"]["columns"]
        common = {"batch": count, "sites": info["field"]["sites"]}
        if shape["reals"] == 8 * lattice.colours and shape["copies"] <= 4 - lattice.colours:
            vectors: Field = Spinor(lattice, gorkov=shape["copies"] == 2, **common)
        else:
            vectors = Field(lattice, shape["reals"] // 2, shape["copies"], **common)
        found, name = np.empty(info["values"]), values.text(path, "path")
        numbers = values.pointer(found)
        lattice.call("eigenpairs_read", vectors, found.size, numbers, name, library().ffi.NULL)
        return Eigenpairs(found if found.size == count else found.reshape(-1, count), vectors)


def find_eigenpairs(
    call: str,
    operator: Sequence[Any],
    vectors: Field,
    shape: Sequence[int],
    options: dict[str, Any],
) -> Eigenpairs:
    params = values.struct("qcu_eigen_params", **options)
    found, residuals = np.empty(shape), np.empty(shape)
    results = values.pointer(found), values.pointer(residuals), library().ffi.NULL
    with vectors.lattice.progress("eigenpairs"):
        vectors.lattice.call(call, *operator, vectors, params, *results)
    return Eigenpairs(found, vectors, residuals)
