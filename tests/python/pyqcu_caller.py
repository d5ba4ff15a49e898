"""Calls the adapter as PyQCU does, with arrays in device memory. QCU_TEST_GRID names the ranks."""

import atexit
import contextlib
import ctypes as c
import os
import re
import tempfile
import types
import weakref

import numpy as np
from support import BUILD

# isort: split
import qcu

LIBRARY = BUILD / "lib/libqcu.so"
GRID = tuple(map(int, os.environ.get("QCU_TEST_GRID", "1x1x1x1").split("x")))
PARAMS = {"parity": 9, "dagger": 12, "max_iter": 13, "data_type": 14, "index": 15, "levels": 17}
PARAMS |= {"verbose": 51, "seed": 52}

adapter, ffi, lattice = c.CDLL(LIBRARY), qcu.library().ffi, qcu.Lattice((2, 2, 2, 2))
if np.prod(GRID) > 1:
    adapter.MPI_Init(None, None)
    atexit.register(adapter.MPI_Finalize)
RANK = int(os.environ.get("OMPI_COMM_WORLD_RANK", os.environ.get("PMI_RANK", "0")))


def mine(array, axes=(-4, -3, -2, -1)):
    """This rank's block, given the axes of x, y, z and t."""
    for axis, ranks, place in zip(axes, GRID, np.unravel_index(RANK, GRID)):
        array = np.split(array, ranks, axis)[place]
    return array


class Buffer:
    """A copy of an array, where kernels can reach it."""

    def __init__(self, array):
        array, created = np.ascontiguousarray(array), ffi.new("void **")
        self.shape, self.dtype, self.size = array.shape, array.dtype, array.nbytes
        lattice.call("buffer_create", self.size, created)
        self.handle, self.address = created[0], int(ffi.cast("uintptr_t", created[0]))
        weakref.finalize(self, lattice.run, qcu.library().c.qcu_buffer_destroy, self.handle)
        lattice.call("buffer_copy", self.handle, ffi.from_buffer(array), self.size)

    def get(self):
        array = np.empty(self.shape, self.dtype)
        lattice.call("buffer_copy", ffi.from_buffer(array), self.handle, self.size)
        return array


class Set:
    """`lattice` is global. Keywords are those of PARAMS, and `entries` sets any others."""

    def __init__(self, lattice, dtype=complex, mass=0.05, atol=1e-10, sigma=0.1, **named):
        self.dtype, self.slots = np.dtype(dtype), np.zeros(100, np.int64)
        self.params = np.zeros(55, np.int32)
        self.params[:4], self.params[5:9] = np.array(lattice) // GRID, GRID
        self.params[13:15] = 1000, 2 if self.dtype == np.complex64 else 3
        tolerances, entries = named.pop("coarse_tolerances", [0] * 4), named.pop("entries", {})
        for index, value in (entries | {PARAMS[k]: v for k, v in named.items()}).items():
            self.params[index] = value
        argv = np.array([mass, atol, sigma, *tolerances], self.dtype.char.lower())
        self.frame = [c.c_longlong(a.ctypes.data) for a in (self.slots, self.params)]
        adapter.applyInitQcu(*self.frame, c.c_longlong(argv.ctypes.data))

    def put(self, array):
        return Buffer(np.asarray(array, self.dtype))

    def call(self, name, *arguments):
        """Arguments are buffers or addresses."""
        addresses = [c.c_longlong(getattr(a, "address", a)) for a in arguments]
        getattr(adapter, name + "Qcu")(*addresses, *self.frame)

    def result(self, name, shape, *arrays):
        """The first argument, which starts as NaNs. The others are this rank's arrays, or 0."""
        out = self.put(np.full(shape, np.nan))
        self.call(name, out, *(self.put(a) if isinstance(a, np.ndarray) else a for a in arrays))
        return out.get()


@contextlib.contextmanager
def captured():
    """Afterwards `out` and `err` hold what C printed; `iterations` and `norm2` any solver's line."""
    output, saved = types.SimpleNamespace(), [os.dup(1), os.dup(2)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        c.CDLL(None).fflush(None)
        os.dup2(out.fileno(), 1), os.dup2(err.fileno(), 2)
        try:
            yield output
        finally:
            c.CDLL(None).fflush(None)
            for number, former in enumerate(saved, 1):
                os.dup2(former, number), os.close(former)
        out.seek(0), err.seek(0)
        output.out, output.err = out.read(), err.read()
    line = rf"^##RANK:{RANK}##LOOP:(\d+)##Residual\(norm2\):\((\S+),0i\)$"
    for loop, norm2 in re.findall(line, output.out, re.MULTILINE):
        output.iterations, output.norm2 = int(loop) + 1, float(norm2)
