"""The compiled library, with the declarations that it carries, and its calls back into Python."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from .errors import Error, NotConverged


class Running(threading.local):
    """What a thread's call under way has met in its callbacks, and where it shows its progress."""

    exception: BaseException | None = None
    progress: Any = None


running = Running()


def _keep_exception(kind: type, exception: BaseException, traceback: Any) -> None:
    running.exception = running.exception or exception.with_traceback(traceback)


def _interruption_is_requested(user: Any) -> bool:
    """Python runs its signal handlers on the way in, so Ctrl-C is an exception in here."""
    if running.progress is not None:
        running.progress.refresh()
    return running.exception is not None


def _path() -> str:
    here = Path(__file__).resolve().parent
    installed = here / "libqcu_python.so"
    usual = installed if installed.exists() else here / "../../../build/lib" / installed.name
    return os.environ.get("QCU_LIBRARY", os.path.normpath(usual))


class Library:
    """`c` has the functions and constants, and `ffi` the types."""

    def __init__(self) -> None:
        import cffi

        self.ffi = cast(Any, cffi.FFI())
        self.ffi.cdef("extern char qcu_python_declarations[]; int omp_pause_resource_all(int);")
        try:
            self.c: Any = self.ffi.dlopen(_path(), self.ffi.RTLD_NODELETE)
            declarations = self.text(self.c.qcu_python_declarations)
        except (OSError, KeyError, AttributeError) as error:
            advice = (
                "pip install the package, build the CMake target qcu_python, or set QCU_LIBRARY"
            )
            raise OSError(f"{error}; {advice}") from None
        self.ffi.cdef(declarations)
        self.interrupter = self.callback("bool(void *)", _interruption_is_requested, True)
        self.logger = self.callback("void(void *, qcu_log_level, const char *)", self._log, None)
        # GCC's OpenMP would wait in a forked child for its parent's threads. A soft pause (1) ends
        # them, and each process starts its own when it next needs them.
        if hasattr(self.c, "omp_pause_resource_all"):
            os.register_at_fork(before=lambda: self.c.omp_pause_resource_all(1))

    def callback(self, signature: Any, function: Callable[..., Any], failed: Any) -> Any:
        """After an exception C gets `failed`, and the call that it serves raises that exception."""
        return self.ffi.callback(signature, function, failed, _keep_exception)

    def text(self, characters: Any) -> str:
        return str(self.ffi.string(characters).decode(errors="replace"))

    def failure(self, message: str, status: int) -> BaseException:
        if status == self.c.QCU_ERROR_INTERRUPTED:
            return KeyboardInterrupt(message)
        short = status in (self.c.QCU_ERROR_STAGNATED, self.c.QCU_ERROR_MAX_ITERATIONS)
        return (NotConverged if short else Error)(message, status)

    def _log(self, user: Any, level: int, line: Any) -> None:
        if running.progress is not None and level == self.c.QCU_LOG_PROGRESS:
            running.progress.note = self.text(line)


@functools.cache
def library() -> Library:
    """QCU_LIBRARY, the package's own, or that in this checkout's build folder."""
    return Library()


def raise_kept_exception() -> None:
    exception, running.exception = running.exception, None
    if exception is not None:
        try:
            raise exception
        finally:
            del exception  # which would otherwise keep its own traceback alive


@dataclass(frozen=True)
class Build:
    """What the library was compiled with. `mpi` is that library's description of itself."""

    version: str
    cuda: bool
    mpi: str | None

    def __str__(self) -> str:
        mpi = self.mpi.splitlines()[0].split(",")[0] if self.mpi else "no MPI"
        return f"qcu {self.version}: {'CUDA' if self.cuda else 'CPU, no CUDA'}; {mpi}"


@functools.cache
def described() -> Any:
    found = library().ffi.new("qcu_python_build *")
    library().c.qcu_python_describe(found)
    return found


def build() -> Build:
    """Says whether this installation has CUDA and MPI."""
    found, text = described(), library().text
    return Build(text(found.version), found.cuda, text(found.mpi) or None)
