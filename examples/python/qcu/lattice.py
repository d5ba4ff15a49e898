"""A lattice with its ranks and device, through which every call goes, and the life of its objects."""

from __future__ import annotations

import contextlib
import os
import secrets
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, TypeVar

from . import _values as values
from ._arrays import Operand
from ._library import build, library, raise_kept_exception, running
from ._progress import Progress
from .errors import Error

Closing = TypeVar("Closing", bound="Closable")

_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05
_FORKED_FROM_CUDA = (
    "CUDA does not work in a process forked from one that has used it; start workers with "
    'multiprocessing.get_context("spawn")'
)


class Random:
    """A stream of random numbers: a seed, and the number of the next draw."""

    def __init__(self, seed: int, draw: int = 0) -> None:
        self.state = values.struct(
            "qcu_random", seed=values.whole(seed, "seed", 0, 2**64), draw=draw
        )

    @property
    def seed(self) -> int:
        return int(self.state.seed)

    @property
    def draw(self) -> int:
        return int(self.state.draw)

    def __reduce__(self) -> tuple[Any, ...]:
        return Random, (self.seed, self.draw)

    def __repr__(self) -> str:
        return f"Random({self.seed}, {self.draw})"


class Closable:
    """What holds memory of the library's: until `close`, a `with` block's end, or its last use."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: Closing) -> Closing:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled, as its arrays can")


class Lattice(Closable):
    """The sites, their ranks and their device. `shape` is (x, y, z, t), all even.

    `boundary` is "periodic", "open", "sf" or "open-sf" in time; `cf`, `cg`, `cf_prime`, `cg_prime`,
    `phi` and `phi_prime` go with it. `comm` is an mpi4py communicator, all of whose ranks then make
    every call. `seed` is that of `random`, the default of every draw; without it there is a fresh
    one. Other options are the members of qcu_context_params, such as `grid`, `threads` and
    `memory_limit`. Threads that share a lattice take turns.
    """

    _all: ClassVar[weakref.WeakSet[Lattice]] = weakref.WeakSet()
    _cuda_process: ClassVar[int | None] = None  # the one that first used CUDA
    # Contexts on many ranks that this one has dropped. They end together, once all have.
    _dropped: ClassVar[dict[int, tuple[Any, Any]]] = {}

    _context: Any = None

    def __init__(
        self,
        shape: Sequence[int],
        *,
        colours: int = 3,
        boundary: str = "periodic",
        comm: Any = None,
        device: int | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self._library = api = library()
        self._turn, self._depth, self._why_closed = threading.RLock(), 0, "the lattice is closed"
        self._unused: list[tuple[Callable[[Any], None], Any]] = []
        if Lattice._cuda_process not in (None, os.getpid()):
            raise Error(_FORKED_FROM_CUDA, api.c.QCU_ERROR_DEVICE)
        ends = {name: options.pop(name, None) for name, _ in _fields("qcu_time_boundary")[1:]}
        params = values.struct(
            "qcu_context_params",
            lattice=values.sequence(shape, "shape", 4),
            colours=colours,
            time_boundary={"kind": boundary, **ends},
            use_device=device is not None,
            device=device,
            **options,
        )
        params.logger.line = api.logger
        params.interrupter = api.interrupter, api.ffi.NULL, _SECONDS_BETWEEN_SIGNAL_CHECKS
        self.random = Random(secrets.randbits(53) if seed is None else seed)
        self.comm, self._name = None if comm is None else self._join(comm), 0
        if self.comm is not None:
            self._name, fresh = self.comm.bcast((secrets.randbits(128), self.random.seed))
            self.random = Random(fresh if seed is None else seed)
        params.communicator = self.communicator
        created = api.ffi.new("qcu_context **")
        status = api.c.qcu_context_create(created, params)
        self._context = created[0]
        self._check(status)
        Lattice._all.add(self)
        if build().cuda:
            Lattice._cuda_process = os.getpid()

        info = values.members_of(api.c.qcu_context_describe(self._context))
        self.shape: tuple[int, ...] = info["lattice"]
        self.local_shape: tuple[int, ...] = info["local"]
        self.origin: tuple[int, ...] = info["origin"]
        self.grid: tuple[int, ...] = info["grid"]
        self.colours: int = info["colours"]
        self.rank: int = info["rank"]
        self.ranks: int = info["ranks"]
        self.device: int | None = info["device"] if info["cuda"] else None
        self.device_name: str = info["device_name"]
        self.time_boundary: dict[str, Any] = info["time_boundary"]

    def _join(self, comm: Any) -> Any:
        """A duplicate of the communicator. It also ends the contexts that all its ranks dropped."""
        check_communicator(comm)
        own = [name for name, (_, old) in list(self._dropped.items()) if old.size == comm.size]
        for name in sorted(set(own).intersection(*comm.allgather(own))):
            context, old = self._dropped.pop(name)
            self._library.c.qcu_context_destroy(context)
            old.Free()
        return comm.Dup()

    @property
    def communicator(self) -> Any:
        """The address of its MPI_Comm, or NULL."""
        return communicator_address(self.comm)

    @property
    def block(self) -> tuple[slice, ...]:
        """This rank's part of an array of the whole lattice: slices along t, z, y and x."""
        return tuple(slice(at, at + n) for at, n in zip(self.origin, self.local_shape))[::-1]

    def usage(self) -> dict[str, float]:
        """This rank's memory in bytes, and its work so far: the members of qcu_usage."""
        return values.members_of(self.run(self._library.c.qcu_context_usage))

    def trim(self) -> None:
        """Frees cached work space."""
        self.call("context_trim")

    def synchronise(self) -> None:
        """Waits for queued work, as a timing must."""
        self.call("synchronise")

    def call(self, name: str, *arguments: Any) -> None:
        """Any function qcu_NAME(context, ...) of the C API. Objects stand for their handles."""
        self.check(getattr(self._library.c, "qcu_" + name), *arguments)

    def check(self, function: Callable[..., int], *arguments: Any) -> None:
        """Runs a function that returns a status, and raises its failure."""
        with self._turn:
            self._check(self.run(function, *arguments))

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Gives a C function the context and these arguments, in this thread's turn."""
        with self._turn:
            if self._context is None:
                raise ValueError(self._why_closed)
            handles = [each.handle if isinstance(each, Handle) else each for each in arguments]
            try:
                self._depth += 1
                result = function(self._context, *handles)
            finally:
                self._depth -= 1
            if self._unused:
                self._sweep()
        if running.exception is not None:
            raise_kept_exception()
        return result

    def measure(self, c_type: str, name: str, *arguments: Any) -> Any:
        """Calls a function whose last parameter points to its result, and gives that."""
        result = self._library.ffi.new(c_type + " *")
        self.call(name, *arguments, result)
        return values.python_value(result[0], self._library.ffi.typeof(c_type))

    def draws(self, random: Random | None) -> Any:
        """The qcu_random of a call. A bare seed would give each call the same numbers."""
        if not isinstance(random, Random | None):
            raise TypeError(f"random is {random!r}, but must be a qcu.Random")
        return (random or self.random).state

    def progress(self, what: str, total: float | None = None) -> Progress:
        return Progress(self.rank, what, total)

    @contextlib.contextmanager
    def following(self, operand: Operand) -> Iterator[None]:
        """Works on the array's stream, after whatever fills the array. Then it waits, and leaves
        that stream, which its owner may destroy."""
        if operand.device not in (None, self.device):
            own = "the CPU" if self.device is None else f"GPU {self.device}"
            raise ValueError(f"{operand.name} is on GPU {operand.device}, but qcu works on {own}")
        ffi = self._library.ffi
        with self._turn:
            try:
                self.call("context_set_stream", ffi.cast("void *", operand.stream))
                yield
            finally:
                self.call("context_set_stream", ffi.NULL)

    def _check(self, status: int) -> None:
        if status:
            message = self._library.text(self._library.c.qcu_message(self._context))
            raise self._library.failure(message, status)

    def release(self, destroy: Callable[[Any], None], handle: Any) -> None:
        """The collector may come in any thread and in mid-call, so a handle waits for a pause."""
        self._unused.append((destroy, handle))
        if self._turn.acquire(blocking=False):
            try:
                self._sweep()
            finally:
                self._turn.release()

    def _sweep(self) -> None:
        if self._depth == 0:
            self._depth = 1
            try:
                while self._unused:
                    destroy, handle = self._unused.pop(0)
                    destroy(handle)
            finally:
                self._depth = 0

    def close(self) -> None:
        """Ends all calls. Its objects keep their memory until they are closed or dropped."""
        if self._context is None:
            return
        with self._turn:
            context, self._context = self._context, None
            if self.comm is None:
                self.release(self._library.c.qcu_context_destroy, context)
            else:
                self._dropped[self._name] = context, self.comm

    __del__ = close

    def __repr__(self) -> str:
        extents = "x".join(map(str, self.shape))
        return f"<Lattice {extents}, SU({self.colours}), {self.ranks} x {self.device_name}>"

    @staticmethod
    def _after_fork() -> None:
        """The child may neither use nor free a GPU's lattice, or one caught in mid-call."""
        for lattice in Lattice._all:
            if Lattice._cuda_process is not None:
                lattice._why_closed = _FORKED_FROM_CUDA
            elif not lattice._turn.acquire(blocking=False):
                lattice._why_closed = "another thread was using qcu when this process forked"
            else:
                lattice._turn.release()
                continue
            lattice._context, lattice._turn, lattice._depth = None, threading.RLock(), 1


os.register_at_fork(after_in_child=Lattice._after_fork)


def _fields(c_type: str) -> list[tuple[str, Any]]:
    return list(library().ffi.typeof(c_type).fields)


def check_communicator(comm: Any) -> None:
    """Two different MPI libraries in one process would crash it."""
    from mpi4py import MPI

    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise TypeError(f"comm is {comm!r}, but must be a communicator of mpi4py's")
    own, theirs = build().mpi, MPI.Get_library_version().rstrip("\0")
    if own is None or not theirs.startswith(own):
        raise Error(
            f"mpi4py has {theirs.splitlines()[0]}, but this is {build()}; build both with one MPI",
            library().c.QCU_ERROR_MPI,
        )


def communicator_address(comm: Any) -> Any:
    if comm is None:
        return library().ffi.NULL
    from mpi4py import MPI

    return library().ffi.cast("void *", MPI._addressof(comm))


class Handle(Closable):
    """An object of the library's. A view has no destructor, and lives as long as its `owner`."""

    lattice: Lattice
    _handle: Any = None
    _destroy: Callable[[Any], None] | None = None
    _owner: Handle | None = None

    def _create(self, lattice: Lattice, kind: str, *arguments: Any, call: str = "") -> None:
        """By qcu_KIND_create or another call, whose last parameter points to the new handle."""
        if not isinstance(lattice, Lattice):
            raise TypeError(f"lattice is {lattice!r}, but must be a qcu.Lattice")
        created = library().ffi.new(f"qcu_{kind} **")
        self.lattice, self._destroy = lattice, getattr(library().c, f"qcu_{kind}_destroy")
        try:
            lattice.call(call or f"{kind}_create", *arguments, created)
        finally:
            self._handle = created[0] or None

    def _view(self, lattice: Lattice, handle: Any, owner: Handle | None) -> None:
        self.lattice, self._handle, self._owner = lattice, handle, owner

    @property
    def handle(self) -> Any:
        """The pointer for the C API."""
        if self._handle is None or (self._owner is not None and not self._owner.handle):
            raise ValueError(f"the {type(self).__name__} is closed")
        return self._handle

    def close(self) -> None:
        """Frees the memory now, unless another object of the library's still needs it."""
        handle, self._handle = self._handle, None
        if handle is not None and self._destroy is not None:
            self.lattice.release(self._destroy, handle)

    def __del__(self) -> None:
        self.close()
