"""Plain NumPy fields and operators, and the paths that CTest passes in."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["QCU_BUILD"])
os.environ["QCU_LIBRARY"] = str(BUILD / "lib/libqcu_python.so")
sys.path.insert(0, str(TOP / "examples/python"))
os.environ["PYTHONPATH"] = os.pathsep.join([sys.path[0], os.environ.get("PYTHONPATH", "")])

PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = [np.kron(-PAULI[1], s * p) for s, p in zip((1, -1, 1), PAULI)] + [
    np.kron(PAULI[0], np.eye(2))
]


def reference(name):
    if "QCU_REFERENCE_DIR" not in os.environ:
        raise unittest.SkipTest("QCU_REFERENCE_DIR is not set")
    return Path(os.environ["QCU_REFERENCE_DIR"]) / name


def run_script(script, **options):
    """In a process of its own, which can import these tests."""
    command = [sys.executable, "-B", "-c", script]
    folder = Path(__file__).parent
    return subprocess.run(
        command, check=False, capture_output=True, text=True, cwd=folder, **options
    )


def program(name, *words, launcher=(), **options):
    """The JSON lines of one of the programs."""
    named = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    command = [*launcher, BUILD / "bin" / name, *map(str, words), *named, "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def noise(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def special_unitary(rng, *shape, spread=0.3):
    q, r = np.linalg.qr(np.eye(shape[-1]) + spread * noise(rng, *shape))
    q = q * np.sign(np.diagonal(r, 0, -2, -1).real)[..., None, :]
    return q / np.linalg.det(q)[..., None, None] ** (1 / shape[-1])


def wilson(links, kappa, psi, boundary=(1, 1, 1, -1)):
    out = psi.astype(complex)
    for mu in range(4):
        u = links[..., mu, :, :].astype(complex)
        np.moveaxis(u, 3 - mu, 0)[-1] *= boundary[mu]
        ahead = np.einsum("...ij,...sj->...si", u, np.roll(psi, -1, -3 - mu))
        behind = np.roll(np.einsum("...ji,...sj->...si", u.conj(), psi), 1, -3 - mu)
        out -= kappa * ((np.eye(4) - GAMMA[mu]) @ ahead + (np.eye(4) + GAMMA[mu]) @ behind)
    return out


def distance(found, expected):
    return np.linalg.norm(np.ravel(found - expected)) / np.linalg.norm(np.ravel(expected))
