"""The part of qcu's C API that qcu.py needs, for ctypes."""

import ctypes as c
import functools
import os
from pathlib import Path

F64, F32 = 1, 2
HOST_MEMORY, DEVICE_MEMORY = 0, 1
ERROR_DEVICE, ERROR_MAX_ITERATIONS, ERROR_STAGNATED = 5, 9, 10
BOUNDARY_PERIODIC, BOUNDARY_ANTIPERIODIC, BOUNDARY_OPEN, BOUNDARY_PHASE = 1, 2, 3, 4

Four = c.c_int * 4


def members(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class TimeBoundary(c.Structure):
    _fields_ = [
        ("kind", c.c_int),
        *members(c.c_double, "cf cg cf_prime cg_prime"),
        *members(c.c_double * 2, "phi phi_prime"),
    ]


class ContextParams(c.Structure):
    _fields_ = [
        ("lattice", Four),
        ("colours", c.c_int),
        ("communicator", c.c_void_p),
        ("grid", Four),
        ("rank_map", c.c_void_p),
        ("use_device", c.c_bool),
        ("device", c.c_int),
        ("stream", c.c_void_p),
        ("threads", c.c_int),
        ("memory_limit", c.c_size_t),
        ("allocator", c.c_void_p * 3),
        ("logger", c.c_void_p * 2),
        ("transport", c.c_int),
        ("blocking_halos", c.c_bool),
        ("self_halos", c.c_bool * 4),
        ("time_boundary", TimeBoundary),
    ]


class ContextInfo(c.Structure):
    _fields_ = [
        *members(Four, "lattice local origin grid"),
        *members(c.c_int, "colours rank ranks"),
        ("local_volume", c.c_int64),
        ("cuda", c.c_bool),
        *members(c.c_int, "device threads"),
        ("device_name", c.c_char_p),
        ("transport", c.c_char_p * 4),
        ("time_boundary", TimeBoundary),
    ]


class Boundary(c.Structure):
    _fields_ = [("angle", c.c_double), ("kind", c.c_int), ("origin", c.c_int)]


class Layout(c.Structure):
    _fields_ = [
        *members(c.c_int64, "imaginary_stride colour_stride row_stride direction_stride"),
        *members(c.c_int64, "site_stride parity_stride block_row_stride"),
        ("site_fastest", c.c_bool),
        *members(c.c_int, "precision memory order"),
        ("axis_order", Four),
        ("site_table", c.c_void_p),
        ("spin_map", c.c_double * 32),
        ("reversed_hop", c.c_bool),
        *members(c.c_double, "scale clover_shift"),
        ("clover_format", c.c_int),
        ("reversed_gamma5", c.c_bool),
        ("csw_factor", c.c_double),
        ("link_format", c.c_int),
        ("direction_order", Four),
        ("stored_boundary", Boundary * 4),
        ("dialect", c.c_int),
    ]


class DiracParams(c.Structure):
    _fields_ = [
        *members(c.c_double, "kappa mass csw csw_temporal twist chemical_potential"),
        ("diquark", c.c_double * 2),
        *members(c.c_void_p, "time_forward time_backward"),
        ("hop_factor", c.c_double * 4),
        ("boundary", Boundary * 4),
        *members(c.c_int, "normalisation link_reals"),
        ("use_csw_temporal", c.c_bool),
        ("clover", c.c_int),
        *members(c.c_double, "twist_even twist_odd"),
    ]


class SpinorParams(c.Structure):
    _fields_ = members(c.c_int, "storage sites columns kind")


class SolveParams(c.Structure):
    _fields_ = [
        ("tolerance", c.c_double),
        *members(c.c_bool, "absolute use_guess"),
        *members(c.c_int, "form mode method precision max_iterations restart"),
        ("preconditioner", c.c_void_p),
        ("slice_tolerance", c.c_double),
    ]


class SolveResult(c.Structure):
    _fields_ = [
        *members(c.c_double, "residual absolute_residual"),
        *members(c.c_int, "iterations reliable_updates method precision"),
    ]


@functools.cache
def load() -> c.CDLL:
    """QCU_LIBRARY, or the library in this checkout's build folder."""
    built = Path(__file__).resolve().parents[2] / "build/lib/libqcu_python.so"
    path = os.environ.get("QCU_LIBRARY", str(built))
    try:
        library = c.CDLL(path)
    except OSError as error:
        raise OSError(f"{error}; build the CMake target qcu_python, or set QCU_LIBRARY") from None
    library.qcu_message.restype = c.c_char_p
    library.qcu_context_describe.restype = ContextInfo
    library.qcu_spinor_column.restype = c.c_void_p
    # GCC's OpenMP would wait in a forked child for its parent's threads. A soft pause (1) ends
    # them, and each process starts its own when it next needs them.
    if hasattr(library, "omp_pause_resource_all"):
        os.register_at_fork(before=lambda: library.omp_pause_resource_all(1))
    return library
