"""The exceptions of failed calls."""

from __future__ import annotations

from typing import Any


class Error(RuntimeError):
    """A failed call, with qcu's message and its qcu_status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        """A field cannot leave its process, and stays behind."""
        kept = {name: value for name, value in vars(self).items() if not hasattr(value, "lattice")}
        return type(self), (*self.args, self.status), kept


class NotConverged(Error):
    """An iteration missed its tolerance. After a solve, `solution` is the best one found."""

    solution: Any = None
