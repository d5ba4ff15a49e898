"""Streams and GPUs of CuPy and PyTorch arrays, on stand-ins for both."""

import contextlib
import sys
import unittest
from unittest import mock

import numpy as np
from support import distance, noise, special_unitary, wilson

# isort: split
import stand_ins

import qcu

SITES = (4, 2, 2, 4)


class CupyTest(unittest.TestCase):
    module = "cupy"

    def setUp(self):
        rng, self.machine = np.random.default_rng(7), stand_ins.Machine()
        self.links, self.b = special_unitary(rng, *SITES, 4, 3, 3), noise(rng, *SITES, 4, 3)
        self.library = stand_ins.Library(self.machine)
        module, self.array = getattr(stand_ins, self.module)(self.machine)
        for patch in (mock.patch.dict(sys.modules, {self.module: module}), *self.library.patches()):
            patch.start()
            self.addCleanup(patch.stop)

    @contextlib.contextmanager
    def stream(self, device):
        """A stream that takes all the work within, and is destroyed afterwards."""
        handle = self.machine.current[device] = 1 + len(self.library.work)
        self.machine.streams.add(handle)
        yield
        self.machine.current[device] = 0
        self.machine.streams.remove(handle)
        self.assertLessEqual({stream for _, stream in self.library.work[handle - 1 :]}, {handle})

    def test_no_call_leaves_the_solver_on_the_callers_stream(self):
        links, b = self.array(self.links, 0), self.array(self.b, 0)
        with self.stream(0):
            solver = qcu.Solver(links, kappa=0.1)
        for call in (solver.apply, solver.solve, lambda _: solver.load_links(links)):
            with self.stream(0):
                call(b)
        for kind, call in (
            (qcu.Error, lambda: solver.solve(self.array(self.b * np.nan, 0))),
            (qcu.NotConverged, lambda: solver.solve(b, max_iterations=1)),
            (ValueError, lambda: solver.solve(links)),
            (ValueError, lambda: solver.load_links(b)),
        ):
            with self.stream(0), self.assertRaises(kind):
                call()
        solver.close()
        self.assertGreater(len(self.library.work), 8)
        self.assertEqual(self.library.dead_waits, 0)

    def test_copies_and_results_lie_on_the_arrays_gpu_while_another_is_current(self):
        links, b = (self.array(a[::-1].copy()[::-1], 1) for a in (self.links, self.b))
        with self.stream(1), qcu.Solver(links, kappa=0.1) as solver:
            x = solver.solve(b)
            with self.assertRaisesRegex(ValueError, "b is on GPU 0, but qcu works on GPU 1"):
                solver.solve(self.array(self.b, 0))
        self.assertEqual((self.machine.allocations, self.machine.device), ([1, 1, 1], 0))
        self.assertLess(distance(wilson(self.links, 0.1, x.values), self.b), 1e-10)

    def test_an_array_whose_axes_are_only_permuted_is_read_where_it_lies(self):
        links = qcu.Gauge.from_array(self.array(np.asfortranarray(self.links), 0))
        self.assertEqual(self.machine.allocations, [])
        np.testing.assert_array_equal(links.numpy(), self.links)


class TorchTest(CupyTest):
    module = "torch"
