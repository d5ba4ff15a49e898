"""The adapter's solvers against NumPy, on any grid of ranks."""

import itertools
import unittest

import numpy as np
import pyqcu_reference as ref
from pyqcu_caller import RANK, Set, captured, mine
from support import distance, noise

LATTICE = (8, 2, 4, 8)
ODD_SITES = (8, 2, 4, 4)


def solve(name, quark, b, levels=(), **params):
    """This rank's solution, and what was printed. A level is its null vectors, its stencil, and its
    iteration limit and steps of smoothing."""
    entries = {17: 1 + len(levels)}
    for i, (_, stencil, limit, smoothing) in enumerate(levels):
        entries |= enumerate((*mine(stencil).shape[2:], limit, 0, smoothing), 19 + 8 * i)
    with captured() as output:
        s = Set(quark.lattice, mass=quark.mass, entries=entries, **params)
        parts = [(vectors, a[1:9], a[9:], a[0]) for vectors, a, *_ in levels]
        buffers = [s.put(mine(array)) for array in itertools.chain(*parts)]
        s.slots[30 : 30 + len(buffers)] = [buffer.address for buffer in buffers]
        arrays = [mine(array) for array in (b, quark.gauge, *quark.arrays)]
        x = s.result(name, arrays[0].shape, *arrays)
    return x, output


def powers(operator, vector, count):
    return list(itertools.accumulate(range(count - 1), lambda v, _: operator(v), initial=vector))


def best_combination(vectors, images, target):
    """Of the vectors, by the weights with which their images come nearest the target."""
    matrix = np.reshape(images, (len(images), -1)).T
    return np.tensordot(np.linalg.lstsq(matrix, target.ravel(), rcond=None)[0], vectors, 1)


class Solves(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.rng = np.random.default_rng(4)
        cls.wilson, cls.clover = ref.Quark.random(cls.rng, LATTICE)
        cls.x = cls.wilson.noise(cls.rng)
        # Arrays that qcu's own operator cannot hold: not in blocks, and not Hermitian.
        term = cls.clover.clover
        twist = 0.1j * np.eye(12).reshape(4, 3, 4, 3, 1, 1, 1, 1)
        cls.others = [
            ref.Quark(cls.clover.links, 0.05, term + change)
            for change in (0.02 * noise(cls.rng, *term.shape), twist)
        ]

    def converges(self, name, quark, levels=(), dtype=np.complex128):
        atol = 1e-9 if dtype == np.complex128 else 1e-3
        x, output = solve(name, quark, quark.apply(self.x), levels, dtype=dtype, atol=atol)
        # The least eigenvalue, which turns a residual into an error, is about 2 kappa mass.
        limit = atol / (2 * quark.kappa * quark.mass)
        self.assertLess(np.linalg.norm(x - mine(self.x)), limit, (name, dtype))
        self.assertEqual((output.norm2 <= atol**2, output.err), (True, ""))
        return output.iterations


class KrylovTest(Solves):
    def entries(self):
        return (
            ("applyWilsonCg", self.wilson, "cg"),
            ("applyWilsonBistabCg", self.wilson, "bicgstab"),
            ("applyCloverBistabCg", self.clover, "bicgstab"),
            ("applyCloverMultigrid", self.clover, "bicgstab"),
        )

    def test_each_entry_solves_its_system(self):
        for (name, quark, _), dtype in itertools.product(
            self.entries(), (np.complex128, np.complex64)
        ):
            self.converges(name, quark, dtype=dtype)

    def test_the_clover_arrays_count_with_all_their_entries(self):
        links, term = self.clover.links, self.clover.clover
        scaled = ref.Quark(links, 0.05, 1.1 * term), ref.Quark(links, 0.3, 1.1 * term)
        for quark in (*self.others, *scaled):
            self.converges("applyCloverBistabCg", quark)

    def test_cg_minimises_the_residual_over_the_space_of_the_normal_equations(self):
        def schur(psi, dagger=False):
            return self.wilson.schur(psi, 0, dagger)

        source = self.wilson.reduce(self.x, 0)
        space = powers(lambda psi: schur(schur(psi), True), schur(source, True), 3)
        expected = best_combination(space, [schur(psi) for psi in space], source)
        x, output = solve("applyWilsonCg", self.wilson, self.x, max_iter=3)
        self.assertEqual(output.iterations, 3)
        self.assertLess(distance(x[0], mine(expected)), 1e-3)

    def test_a_step_of_bicgstab_stays_in_the_krylov_space_of_the_operator(self):
        for name, quark, method in self.entries():
            source = quark.divide(0, quark.reduce(self.x, 0))
            space = [mine(source), mine(quark.divide(0, quark.schur(source, 0)))]
            even = solve(name, quark, self.x, max_iter=1)[0][0]
            outside = distance(best_combination(space, space, even), even)
            self.assertTrue(outside > 0.05 if method == "cg" else outside < 1e-3, (name, outside))

    def test_only_a_verbose_set_reports_its_parameters_method_residual_and_time(self):
        for name, quark, method in self.entries():
            quiet, plain = solve(name, quark, self.x, max_iter=4)
            x, output = solve(name, quark, self.x, max_iter=4, verbose=1)
            self.assertTrue((x == quiet).all())
            self.assertEqual(
                [len(o.out.splitlines()) for o in (plain, output)], [1, 1 if RANK else 4]
            )
            if RANK == 0:
                self.assertRegex(output.out, r"applyInitQcu: .*mass 0.05, atol 1e-10, max_iter 4")
                self.assertRegex(output.out, rf"{name}Qcu: {method} in \w+, 4 iterations, true")
                self.assertRegex(output.out, rf"{name}Qcu: \d+\.\d+ sec")
                self.assertIn("stopped at the iteration limit after 4 iterations", output.err)

    def test_an_unreachable_tolerance_gives_the_best_iterate_soon(self):
        b = self.wilson.apply(self.x)
        for name, atol in (("applyWilsonBistabCg", 0), ("applyWilsonCg", 1e-9)):
            x, output = solve(name, self.wilson, b, dtype=np.complex64, atol=atol)
            self.assertLess(distance(x, mine(self.x)), 1e-6)
            self.assertLess(output.iterations, 300)
            self.assertEqual("precision's floor" in output.err, RANK == 0)


class MultigridTest(Solves):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.vectors = noise(cls.rng, 2, 12, *ODD_SITES) / 14
        cls.dense, cls.stencil = cls.coarsen(cls.clover, cls.vectors, (4, 1, 2, 4))

    @staticmethod
    def coarsen(quark, vectors, coarse):
        return ref.galerkin(lambda v: quark.schur(v.reshape(4, 3, *ODD_SITES)), vectors, coarse)

    def below(self, vectors, coarse):
        return ref.galerkin(lambda v: ref.apply_stencil(self.stencil, v), vectors, coarse)[1]

    def first_iterate(self, smoothing):
        """The best multiple of an exact coarse correction and minimal-residual steps."""
        schur, b = self.clover.schur, self.clover.reduce(self.x)
        coarse = ref.restrict(self.vectors, b, self.stencil.shape[-4:])
        coarse = np.linalg.solve(self.dense, coarse.ravel()).reshape(coarse.shape)
        z = ref.prolong(self.vectors, coarse).reshape(b.shape)
        for _ in range(smoothing):
            r = b - schur(z)
            z = z + best_combination([r], [schur(r)], r)
        return mine(best_combination([z], [schur(z)], b))

    def deviation(self, levels, tolerances, smoothing):
        params = {"max_iter": 1, "coarse_tolerances": [*tolerances, 0, 0]}
        x = solve("applyCloverMultigrid", self.clover, self.x, levels, **params)[0]
        return distance(x[1], self.first_iterate(smoothing))

    def test_the_first_iterate_follows_the_supplied_level_and_its_parameters(self):
        for limit, smoothing, tolerance, exact in (
            (100, 1, 1e-8, True),
            (0, 0, 1e-8, True),
            (100, 1, 0.5, False),
            (1, 1, 1e-8, False),
        ):
            level = self.vectors, self.stencil, limit, smoothing
            deviation = self.deviation([level], [tolerance, 0], smoothing or 3)
            self.assertTrue(deviation < 1e-5 if exact else deviation > 1e-4, (limit, deviation))

    def test_a_third_level_that_spans_the_second_solves_it_in_one_iteration(self):
        coarse = self.stencil.shape[-4:]
        basis = noise(self.rng, 2, 2, *coarse) / 8 + np.eye(2).reshape(2, 2, 1, 1, 1, 1)
        levels = (self.vectors, self.stencil, 1, 1), (basis, self.below(basis, coarse), 200, 0)
        self.assertLess(self.deviation(levels, [1e-8, 1e-8], 1), 1e-5)

    def test_three_levels_converge_in_both_precisions_and_with_any_clover_arrays(self):
        lower = noise(self.rng, 3, 2, *self.stencil.shape[-4:]) / 6
        levels = (self.vectors, self.stencil, 0, 0), (lower, self.below(lower, (2, 1, 1, 2)), 0, 0)
        for quark, dtype in itertools.product(
            (self.clover, self.others[0]), (np.complex128, np.complex64)
        ):
            self.converges("applyCloverMultigrid", quark, levels, dtype)

    def test_vectors_near_the_null_space_save_most_iterations(self):
        quark = ref.Quark.random(self.rng, LATTICE, mass=0.005, spread=0.01)[1]
        constants = np.multiply.outer(np.eye(12), np.ones(ODD_SITES))
        stencil = self.coarsen(quark, constants, (2, 1, 1, 2))[1]
        good, none = (
            self.converges("applyCloverMultigrid", quark, [(vectors, stencil, 0, 0)])
            for vectors in (constants, 0 * constants)
        )
        self.assertLess(good, none / 3)
