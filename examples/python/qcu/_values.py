"""Between Python's values and C's, by the types that the headers declare. cffi and NumPy would drop
imaginary parts and take any number for a flag; here a value keeps its meaning or is refused."""

from __future__ import annotations

import cmath
import dataclasses
import functools
import math
import numbers
import os
from collections import abc
from typing import Any, TypeVar

import numpy as np

from ._library import described, library

Record = TypeVar("Record")
Path = str | os.PathLike[str]

# Members for which C takes a zero as the request for its default. In Python that is None.
_NEVER_ZERO = frozenset(
    """cf cg cf_prime cg_prime colours columns copies energy_tolerance error factors flavours
    force_error force_tolerance history hop_factor length m5 max_iterations max_restarts memory_limit
    noise relaxation restart slice_tolerance step threads tolerance""".split()  # noqa: SIM905
)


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
    if type(value) is float:
        return value
    z = number(value, name)
    if z.imag != 0:
        raise TypeError(f"{name} is {value}, but must be real")
    return z.real


def fraction(value: Any, name: str) -> float:
    size = real(value, name)
    if not 0 < size < 1:
        raise ValueError(f"{name} is {value}, but must lie between 0 and 1")
    return size


def whole(value: Any, name: str, least: int = -(2**31), limit: int = 2**31) -> int:
    if type(value) is not int and not (real(value, name).is_integer()):
        raise ValueError(f"{name} is {value}, but must be a whole number")
    exact = int(_plain(value).real)
    if not least <= exact < limit:
        raise ValueError(f"{name} is {value}, but must be from {least} to {limit - 1}")
    return exact


def count(value: Any, name: str) -> int:
    return whole(value, name, 1)


def flag(value: Any, name: str) -> bool:
    plain = _plain(value)
    if not isinstance(plain, int) or plain not in (0, 1):
        raise TypeError(f"{name} is {value!r}, but must be True or False")
    return bool(plain)


def sequence(value: Any, name: str, length: int | None = None) -> list[Any]:
    no_order = isinstance(value, abc.Mapping | abc.Set | str | bytes)
    if no_order or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        raise TypeError(f"{name} is {value!r}, but must be a sequence")
    if length not in (None, len(value)):
        raise ValueError(f"{name} needs {length} entries, but has {len(value)}")
    return list(value)


def text(value: Any, name: str) -> bytes:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} is {value!r}, but must be text")
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{name} has a null character")
    return encoded


@functools.cache
def _choices(enum: str) -> dict[str, int]:
    """QCU_EVEN_SITES of qcu_sites is "even": an enumerator's words, but for those of its type."""
    common = {*enum.split("_"), "count", "end"}
    found = {}
    for enumerator, value in library().ffi.typeof(enum).relements.items():
        found["-".join(w for w in enumerator.lower().split("_") if w not in common)] = value
    found.pop("", None)
    return found | {"mg": found["multigrid"]} if enum == "qcu_method" else found


def choice(value: Any, enum: str, name: str) -> int:
    known = _choices(enum)
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(known)}")
    return known[value]


@functools.cache
def choice_name(value: int, enum: str) -> str:
    return next(word for word, own in _choices(enum).items() if own == value)


def boundaries(factors: Any, name: str) -> list[dict[str, Any]]:
    """Four qcu_boundary, from the factors on the quarks' hops across x, y, z and t."""
    found: list[dict[str, Any]] = []
    kinds: dict[complex, str] = {1: "periodic", -1: "antiperiodic", 0: "open"}
    for factor in (number(each, f"a factor of {name}") for each in sequence(factors, name, 4)):
        if factor not in kinds and not math.isclose(abs(factor), 1, abs_tol=1e-12):
            raise ValueError(f"a factor of {name} is 1, -1, 0 or a phase, not {factor}")
        kind = kinds.get(factor, "phase")
        found.append({"kind": kind, "angle": cmath.phase(factor) if kind == "phase" else 0})
    return found


def rectangle_weight(action: Any) -> float:
    """c1 of a gauge action, from its name or as it is."""
    known = {"wilson": 0.0, "symanzik": described().symanzik, "iwasaki": described().iwasaki}
    if isinstance(action, str) and action not in known:
        raise ValueError(f"action is {action!r}, but must be one of {', '.join(known)}, or c1")
    return float(known[action]) if isinstance(action, str) else real(action, "action")


def _converted(value: Any, kind: Any, name: str) -> Any:
    """An initialiser for cffi."""
    ffi = library().ffi
    if isinstance(value, ffi.CData):
        return value
    if kind.cname == "qcu_complex_f64":
        z = number(value, name)
        return z.real, z.imag
    if kind.kind == "struct":
        members = dict(kind.fields)
        if not isinstance(value, abc.Mapping):
            raise TypeError(f"{name} is {value!r}, but must be a dict")
        for unknown in value.keys() - members.keys():
            raise TypeError(f"{unknown} is no option here; {kind.cname} has {', '.join(members)}")
        given = {key: each for key, each in value.items() if each is not None}
        return {key: _converted(each, members[key].type, key) for key, each in given.items()}
    if kind.kind == "array":
        return [_converted(each, kind.item, name) for each in sequence(value, name, kind.length)]
    if kind.kind == "enum":
        return choice(value, kind.cname, name)
    if kind.kind != "primitive":
        raise TypeError(f"{name} cannot be set from Python")
    if kind.cname == "_Bool":
        return flag(value, name)
    unsigned = kind.cname in ("size_t", "uint64_t")
    limit = 2 ** (8 * ffi.sizeof(kind) - (not unsigned))
    if kind.cname == "double":
        plain = real(value, name)
    else:
        plain = whole(value, name, 0 if unsigned else -limit, limit)
    if plain == 0 and name in _NEVER_ZERO:
        raise ValueError(f"{name} is 0; leave it out, or give None, for the default")
    return plain


def struct(c_type: str, /, **members: Any) -> Any:
    """A pointer to a new one. None leaves a member zero, which is its default."""
    ffi = library().ffi
    return ffi.new(f"{c_type} *", _converted(members, ffi.typeof(c_type), c_type))


def integers(values: Any, name: str, length: int | None = None) -> Any:
    return library().ffi.new("int[]", [whole(v, name) for v in sequence(values, name, length)])


def pointer(array: np.ndarray[Any, Any]) -> Any:
    """To the numbers of a dense array of float64 or complex128, which it keeps alive."""
    kind = "qcu_complex_f64[]" if array.dtype == complex else "double[]"
    return library().ffi.from_buffer(kind, array)


def python_value(value: Any, kind: Any) -> Any:
    if kind.cname == "qcu_complex_f64":
        return complex(value.re, value.im)
    if kind.kind == "struct":
        return {name: python_value(getattr(value, name), of.type) for name, of in kind.fields}
    if kind.kind in ("array", "pointer") and kind.item.cname == "char":
        return library().text(value)
    if kind.kind == "array":
        return tuple(python_value(each, kind.item) for each in value)
    return choice_name(value, kind.cname) if kind.kind == "enum" else value


def members_of(value: Any) -> dict[str, Any]:
    """Of a struct, or of the one behind a pointer."""
    kind = library().ffi.typeof(value)
    return dict(python_value(value, kind.item if kind.kind == "pointer" else kind))


@functools.cache
def _shared_members(kind: Any, c_type: Any) -> list[tuple[str, Any]]:
    members = dict((c_type.item if c_type.kind == "pointer" else c_type).fields)
    return [(f.name, members[f.name].type) for f in dataclasses.fields(kind)]


def record(kind: type[Record], value: Any) -> Record:
    """A dataclass, from the members of a struct that have its fields' names."""
    members = _shared_members(kind, library().ffi.typeof(value))  # type: ignore[arg-type]
    return kind(**{name: python_value(getattr(value, name), of) for name, of in members})


@functools.cache
def dtype_of(c_type: str) -> np.dtype[Any]:
    """For a struct that holds only doubles and such structs."""
    members = library().ffi.typeof(c_type).fields
    return np.dtype(
        [(n, float if m.type.cname == "double" else dtype_of(m.type.cname)) for n, m in members]
    )
