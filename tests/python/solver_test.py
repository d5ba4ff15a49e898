"""The Python module against a NumPy operator."""

import ctypes
import importlib.util
import subprocess
import tempfile
import unittest

import numpy as np
from support import TOP, distance, noise, special_unitary, wilson

# isort: split
import qcu_library

import qcu

SITES = (6, 4, 2, 4)


class SolverTest(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(1)
        self.links = special_unitary(self.rng, *SITES, 4, 3, 3)
        self.b = noise(self.rng, *SITES, 4, 3)

    def test_structs_match_the_header(self):
        lines = ["#include <qcu/qcu.h>"]
        for name, kind in vars(qcu_library).items():
            if isinstance(kind, type) and issubclass(kind, ctypes.Structure):
                own = "qcu" + "".join("_" + k.lower() if k.isupper() else k for k in name)
                lines.append(f'_Static_assert(sizeof({own}) == {ctypes.sizeof(kind)}, "{own}");')
                for member, _ in kind._fields_:
                    offset = getattr(kind, member).offset
                    lines.append(f'_Static_assert(offsetof({own}, {member}) == {offset}, "");')
        for name in ("F64", "F32", "HOST_MEMORY", "DEVICE_MEMORY", "STAGNATED", "MAX_ITERATIONS"):
            own = "QCU_" + "ERROR_" * (name in ("STAGNATED", "MAX_ITERATIONS")) + name
            lines.append(f'_Static_assert({own} == {getattr(qcu_library, name)}, "");')
        self.assertGreater(len(lines), 70)
        with tempfile.NamedTemporaryFile("w", suffix=".c") as source:
            print(*lines, sep="\n", file=source, flush=True)
            subprocess.run(["cc", "-fsyntax-only", f"-I{TOP}", source.name], check=True)

    def test_every_kind_of_host_array_is_solved(self):
        boundary = (1j, 1, 0, -1)
        with qcu.Solver(np.asfortranarray(self.links), kappa=0.1, boundary=boundary) as solver:
            batch = noise(self.rng, 2, 2, *SITES, 4, 3)
            for b in (self.b, self.b[::-1], self.b.astype(">c16"), self.b.astype("c8"), batch):
                x = solver.solve(b)
                limit = 1e-6 if b.itemsize == 8 else 1e-10
                self.assertEqual((x.shape, x.itemsize), (b.shape, b.itemsize))
                self.assertLess(distance(wilson(self.links, 0.1, x, boundary), b), limit)
                self.assertLess(distance(solver.apply(x), b), 2 * limit)
            self.assertEqual([0 < r.residual < 1e-10 for r in solver.results], [True] * 4)
            y = solver.solve(self.b, adjoint=True, method="cg")
            self.assertAlmostEqual(np.vdot(y, batch[0, 0]), np.vdot(self.b, x[0, 0]), 6)

    def test_two_colours_a_mass_and_new_links(self):
        links = special_unitary(self.rng, 2, *SITES, 4, 2, 2)
        solver, b = qcu.Solver(links[0], mass=1), self.b[..., :2]
        solver.load_links(links[1])
        self.assertLess(distance(5 * wilson(links[1], 0.1, solver.solve(b)), b), 1e-10)

    def test_errors_are_exceptions(self):
        solver = qcu.Solver(self.links, kappa=0.1)
        with self.assertRaisesRegex(qcu.NotConverged, "after 2 iterations") as caught:
            solver.solve(self.b, max_iterations=2)
        best = distance(wilson(self.links, 0.1, caught.exception.solution), self.b)
        self.assertAlmostEqual(best, solver.results[0].residual)
        for kind, words, call in (
            (qcu.Error, "NaN", lambda: solver.solve(self.b * np.nan)),
            (TypeError, "float64", lambda: solver.solve(self.b.real)),
            (ValueError, "shape", lambda: solver.solve(self.b[1:])),
            (ValueError, "method", lambda: solver.solve(self.b, method="sor")),
            (ValueError, "shape", lambda: solver.load_links(self.links[2:])),
            (qcu.Error, "must be even", lambda: qcu.Solver(self.links[1:], kappa=0.1)),
            (ValueError, "kappa or mass", lambda: qcu.Solver(self.links)),
            (ValueError, "phase", lambda: qcu.Solver(self.links, mass=1, boundary=(1, 1, 1, 2))),
            (ValueError, "closed", lambda: (solver.close(), solver.solve(self.b))),
        ):
            with self.assertRaisesRegex(kind, words):
                call()

    def device_module(self, name):
        if not importlib.util.find_spec(name):
            self.skipTest(f"{name} is not installed")
        solver = qcu.Solver(self.links, kappa=0.1)
        if not qcu_library.load().qcu_context_describe(solver._context).cuda:
            self.skipTest("this is a CPU build")
        return importlib.import_module(name)

    def test_pytorch_arrays_stay_on_the_gpu_and_in_stream_order(self):
        torch = self.device_module("torch")
        solver = qcu.Solver(torch.tensor(self.links).cuda(), kappa=0.1)
        early = torch.tensor(self.b).cuda()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(200_000_000)
            x = solver.solve((2 * early).conj())
        self.assertTrue(x.is_cuda)
        self.assertLess(
            distance(wilson(self.links, 0.1, x.cpu().numpy()), 2 * self.b.conj()), 1e-10
        )
        x = solver.solve(torch.tensor(self.b, dtype=torch.complex64))
        self.assertLess(distance(wilson(self.links, 0.1, x.numpy()), self.b), 1e-6)

    def test_cupy_arrays_stay_on_the_gpu(self):
        cupy = self.device_module("cupy")
        with cupy.cuda.Stream(non_blocking=True):
            x = qcu.Solver(cupy.asarray(self.links), kappa=0.1).solve(cupy.asarray(self.b))
        self.assertIsInstance(x, cupy.ndarray)
        self.assertLess(distance(wilson(self.links, 0.1, x.get()), self.b), 1e-10)
