"""CuPy, PyTorch and a GPU build of the library, played by host memory. They hold the module to the
rules of the real ones, and record what it does."""

import types
from unittest import mock

import numpy as np

import qcu


class Machine:
    """The current GPU, the current stream of each, and the streams that exist."""

    def __init__(self):
        self.device, self.current, self.streams = 0, {0: 0, 1: 0}, {0}
        self.allocations = []  # the GPU of each

    def allocate(self, kind, values, device):
        self.allocations.append(device)
        return kind(np.array(values, order="C"), device)


class Library:
    """The real library on host memory, with the device and the stream kept here."""

    def __init__(self, machine):
        self.machine, self.real, self.ffi = machine, qcu.library().c, qcu.library().ffi
        self.device, self.stream = 0, 0
        self.work = []  # each transfer, with its stream
        self.dead_waits = 0

    def patches(self):
        cuda = qcu.Build("", True, None)
        return mock.patch.object(qcu.library(), "c", self), mock.patch(
            "qcu.lattice.build", lambda: cuda
        )

    def qcu_context_create(self, context, params):
        self.device, params.use_device, params.device = params.device, False, 0
        return self.real.qcu_context_create(context, params)

    def qcu_context_describe(self, context):
        info = self.real.qcu_context_describe(context)
        info.cuda, info.device = True, self.device
        return info

    def qcu_context_set_stream(self, context, stream):
        self.dead_waits += self.stream not in self.machine.streams
        self.stream = int(self.ffi.cast("uintptr_t", stream))
        return 0

    def qcu_context_destroy(self, context):
        self.qcu_context_set_stream(context, self.ffi.NULL)
        self.real.qcu_context_destroy(context)

    def __getattr__(self, name):
        def transfer(*arguments):
            arguments[-1].memory = self.real.QCU_HOST_MEMORY
            self.work.append((name, self.stream))
            return getattr(self.real, name)(*arguments)

        return transfer if name.endswith(("import", "export")) else getattr(self.real, name)


def cupy(machine):
    """Allocates on the current GPU, whichever its arguments are on."""

    class Device:
        def __init__(self, index):
            self.id, self.former = index, []

        def __enter__(self):
            self.former.append(machine.device)
            machine.device = self.id

        def __exit__(self, *exception):
            machine.device = self.former.pop()

    class Array:
        __module__ = "cupy"

        def __init__(self, values, device):
            self.values, self.shape, self.dtype = values, values.shape, values.dtype
            self.device, self.data = Device(device), types.SimpleNamespace(ptr=values.ctypes.data)
            self.strides = values.strides

        def copy(self):
            return machine.allocate(Array, self.values, machine.device)

    def empty(shape, kind):
        return machine.allocate(Array, np.full(shape, np.nan, kind), machine.device)

    def get_current_stream(device=None):
        return types.SimpleNamespace(
            ptr=machine.current[machine.device if device is None else device]
        )

    cuda = types.SimpleNamespace(get_current_stream=get_current_stream, Device=Device)
    return types.SimpleNamespace(ndarray=Array, empty=empty, cuda=cuda), Array


def torch(machine):
    """Allocates beside its arguments."""

    class Tensor:
        is_cuda = True

        def __init__(self, values, device):
            self.values, self.shape, self.dtype = values, values.shape, f"torch.{values.dtype}"
            self.device = types.SimpleNamespace(type="cuda", index=device)

        def is_conj(self):
            return False

        is_neg = resolve_conj = is_conj

        def stride(self):
            return [each // self.values.itemsize for each in self.values.strides]

        def contiguous(self):
            dense = self.values.flags.c_contiguous
            return self if dense else machine.allocate(Tensor, self.values, self.device.index)

        def data_ptr(self):
            return self.values.ctypes.data

    def empty(shape, dtype, device):
        return machine.allocate(Tensor, np.full(shape, np.nan, dtype), int(device.split(":")[1]))

    def current_stream(device):
        return types.SimpleNamespace(cuda_stream=machine.current[device.index])

    cuda = types.SimpleNamespace(current_stream=current_stream)
    return types.SimpleNamespace(empty=empty, complex128=complex, cuda=cuda), Tensor
