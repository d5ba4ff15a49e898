"""CuPy, PyTorch and a GPU build of the library, played by host memory. They hold the module to the
rules of the real ones, and record what it does."""

import ctypes as c
import types

import numpy as np
import qcu_library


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
        self.machine, self.real = machine, qcu_library.load()
        self.device, self.stream = 0, 0
        self.work = []  # each transfer or operator, with its stream
        self.dead_waits = 0

    def qcu_context_create(self, context, params):
        self.device, params._obj.use_device, params._obj.device = params._obj.device, False, 0
        return self.real.qcu_context_create(context, params)

    def qcu_context_describe(self, context):
        return types.SimpleNamespace(cuda=True, device=self.device)

    def qcu_context_set_stream(self, context, stream):
        self.dead_waits += self.stream not in self.machine.streams
        self.stream = (stream and stream.value) or 0
        return 0

    def qcu_context_destroy(self, context):
        self.qcu_context_set_stream(context, None)
        self.real.qcu_context_destroy(context)

    def __getattr__(self, name):
        def call(*arguments):
            if name.endswith(("import", "export")):
                layout = qcu_library.Layout.from_buffer_copy(arguments[-1]._obj)
                layout.memory = qcu_library.HOST_MEMORY
                arguments = *arguments[:-1], c.byref(layout)
            if name.endswith(("import", "export", "solve", "apply")):
                self.work.append((name, self.stream))
            return getattr(self.real, name)(*arguments)

        return call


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

    def empty_like(array):
        return machine.allocate(Array, array.values * np.nan, machine.device)

    def ascontiguousarray(array):
        dense = array.values.flags.c_contiguous
        return array if dense else machine.allocate(Array, array.values, machine.device)

    def get_current_stream(device=None):
        return types.SimpleNamespace(
            ptr=machine.current[machine.device if device is None else device]
        )

    cuda = types.SimpleNamespace(get_current_stream=get_current_stream)
    return types.SimpleNamespace(
        ndarray=Array, empty_like=empty_like, ascontiguousarray=ascontiguousarray, cuda=cuda
    ), Array


def torch(machine):
    """Allocates beside its arguments."""

    class Tensor:
        is_cuda = True

        def __init__(self, values, device):
            self.values, self.shape, self.dtype = values, values.shape, f"torch.{values.dtype}"
            self.device = types.SimpleNamespace(type="cuda", index=device)

        def detach(self):
            return self

        resolve_conj = resolve_neg = detach

        def contiguous(self):
            dense = self.values.flags.c_contiguous
            return self if dense else machine.allocate(Tensor, self.values, self.device.index)

        def data_ptr(self):
            return self.values.ctypes.data

    def empty_like(tensor):
        return machine.allocate(Tensor, tensor.values * np.nan, tensor.device.index)

    def current_stream(device):
        return types.SimpleNamespace(cuda_stream=machine.current[device.index])

    cuda = types.SimpleNamespace(current_stream=current_stream)
    return types.SimpleNamespace(empty_like=empty_like, cuda=cuda), Tensor
