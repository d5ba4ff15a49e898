"""The Python module against a NumPy operator."""

import functools
import unittest

import numpy as np
from support import distance, noise, special_unitary, wilson

# isort: split
import qcu

SITES = (6, 4, 2, 4)


class SolverTest(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(1)
        self.links = special_unitary(self.rng, *SITES, 4, 3, 3)
        self.b = noise(self.rng, *SITES, 4, 3)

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

    def test_slice_tolerance_converges_a_heavy_quarks_distant_slices(self):
        links, b = special_unitary(self.rng, 48, 2, 2, 2, 4, 3, 3), np.zeros((48, 2, 2, 2, 4, 3))
        b[0, 0, 0, 0, 0, 0] = 1
        # The hopping series, whose rounding is relative to each slice.
        expected = term = b = b.astype(complex)
        for _ in range(80):
            term = term - wilson(links, 0.05, term)
            expected = expected + term
        self.assertLess(np.linalg.norm(expected[24]), 1e-18)
        solver = qcu.Solver(links, kappa=0.05)
        self.assertLess(max(map(distance, solver.solve(b, slice_tolerance=1e-8), expected)), 1e-6)
        with self.assertRaisesRegex(qcu.Error, "slice_tolerance"):
            solver.solve(b.astype("c8"), slice_tolerance=1e-4)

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

    def test_values_keep_their_meaning_or_are_refused(self):
        def make(**named):
            return qcu.Solver(self.links, **{"kappa": 0.1} | named)

        solve, apply = (functools.partial(f, self.b) for f in (make().solve, make().apply))
        not_real = 0.1j, np.complex128(0.1 + 0.1j), np.array(0.1j), True, "0.1", np.ones(2)
        not_flags = 2, -1, 0.5, "False", None
        for call, name, values in (
            *((make, name, not_real) for name in ("kappa", "csw", "twist", "chemical_potential")),
            (functools.partial(make, kappa=None), "mass", (*not_real, [], np.ma.masked)),
            (make, "boundary", ((1, 1, 1, True), (1, 1, 1, np.False_), {1, -1, 0, 1j}, "1111")),
            (make, "boundary", ((1, 1, -1), (1, 1, 1, 1, -1), (1, 1, 1, np.nan), -1)),
            (solve, "tolerance", (*not_real, 0, -1e-8, 1, 8, np.nan, np.longdouble("1e-400"))),
            (solve, "slice_tolerance", (*not_real, 0, 1)),
            (solve, "max_iterations", (*not_real, 0, 2.5, 2**32 + 5, np.int64(2**32 + 5), np.inf)),
            (solve, "adjoint", not_flags),
            (apply, "adjoint", not_flags),
            (make, "mu", (0.1,)),
        ):
            for value in values:
                with self.assertRaisesRegex((TypeError, ValueError), name, msg=repr(value)):
                    call(**{name: value})
        with self.assertRaisesRegex(TypeError, "masked"):
            make().solve(np.ma.masked_greater(self.b, 1))

    def test_numpy_scalars_count_as_their_values(self):
        boundary = np.array([1, 1j, 1, -1])
        solver = qcu.Solver(
            self.links, kappa=np.array(0.1), chemical_potential=np.complex64(0), boundary=boundary
        )
        x = solver.solve(self.b, tolerance=np.float32(1e-8), max_iterations=1e3, adjoint=np.False_)
        self.assertLess(distance(wilson(self.links, 0.1, x, boundary), self.b), 1e-8)
        with self.assertRaises(qcu.Error):
            solver.solve(self.b * np.nan)
        self.assertEqual(solver.results, [])
