"""A progress bar that appears once the work has lasted a second."""

from __future__ import annotations

import sys
import time
from typing import Any

from ._library import running

_DELAY = 1.0
_wanted: bool | None = None


def show_progress(wanted: bool | None) -> None:
    """Always or never; with None, on a terminal and in a notebook, which is the default."""
    global _wanted
    _wanted = wanted


def _is_watched() -> bool:
    if _wanted is not None:
        return _wanted
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Progress:
    """For a `with` block. Only rank 0 shows it, and only the outermost of a thread."""

    def __init__(self, rank: int, what: str, total: float | None = None) -> None:
        self.done, self.total, self.note = 0.0, total, ""
        self._what, self._shows = what, rank == 0 and running.progress is None
        self._started = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Progress:
        if self._shows:
            running.progress = self
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shows:
            running.progress = None
        if self._bar is not None:
            self._bar.close()

    def reach(self, done: float) -> None:
        self.done = done
        self.refresh()

    def refresh(self) -> None:
        waited = time.monotonic() - self._started
        if self._bar is None and self._shows and waited > _DELAY and _is_watched():
            from tqdm.auto import tqdm

            shape = "{l_bar}{bar}| {elapsed}<{remaining}" if self.total else "{desc}: {elapsed}"
            self._bar = tqdm(
                desc=self._what,
                total=self.total,
                bar_format=shape + "{postfix}",
                leave=False,
                miniters=0,
                smoothing=0,
            )
            self._bar.start_t -= waited
        if self._bar is not None:
            self._bar.total = self.total
            self._bar.set_postfix_str(self.note, refresh=False)
            self._bar.update(self.done - self._bar.n)
