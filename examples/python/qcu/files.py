"""What the headers of files state, and how files are written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import _values as values
from ._library import library
from .lattice import check_communicator, communicator_address


@dataclass(frozen=True)
class FileInfo:
    """Of a gauge file. `boundary` and `boundary_sign` are known once its links are read."""

    lattice: tuple[int, ...]
    colours: int
    format: str
    precision: str
    has_checksum: bool
    plaquette: float
    note: str
    trajectory: int
    boundary: str
    boundary_sign: tuple[bool, ...]


def read_params(comm: Any, **options: Any) -> Any:
    if comm is not None:
        check_communicator(comm)
    params = values.struct("qcu_file_params", **options)
    params.communicator = communicator_address(comm)
    return params


def read_header(path: values.Path, params: Any) -> Any:
    api = library()
    info = api.ffi.new("qcu_file_info *")
    if status := api.c.qcu_file_inspect(values.text(path, "path"), params, info):
        raise api.failure(api.text(info.message), status)
    return info


def inspect(path: values.Path, **options: Any) -> FileInfo:
    """Reads a gauge file's header. Options are the members of qcu_file_params."""
    return values.record(FileInfo, read_header(path, read_params(None, **options)))


def stated_boundary(path: values.Path, info: Any) -> dict[str, Any] | None:
    """The members of the qcu_time_boundary in the note of one of qcu's files."""
    api = library()
    boundary, stated = api.ffi.new("qcu_time_boundary *"), api.ffi.new("bool *")
    failure = api.ffi.new("qcu_python_failure *")
    name = values.text(path, "path")
    if not api.c.qcu_python_read_boundary(name, info.note, boundary, stated, failure):
        raise api.failure(api.text(failure.message), failure.status)
    members = values.members_of(boundary)
    return {name: value or None for name, value in members.items()} if stated[0] else None


def inspect_fields(path: values.Path) -> dict[str, Any]:
    """The members of a propagator's or eigenvectors' qcu_field_file_info."""
    api = library()
    info = api.ffi.new("qcu_field_file_info *")
    if status := api.c.qcu_field_file_inspect(values.text(path, "path"), info):
        raise api.failure(api.text(info.message), status)
    return values.members_of(info)


def write_params(note: str | None, **options: Any) -> tuple[Any, Any]:
    """A qcu_write_params, and the text that it points to."""
    ffi = library().ffi
    words = ffi.NULL if note is None else ffi.new("char[]", values.text(note, "note"))
    return values.struct("qcu_write_params", note=words, **options), words
