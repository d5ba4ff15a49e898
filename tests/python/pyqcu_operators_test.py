"""The adapter's operators and generator against NumPy, on any grid of ranks."""

import itertools
import unittest

import numpy as np
import pyqcu_reference as ref
from pyqcu_caller import GRID, Set, captured, mine
from support import PAULI, distance, noise

LATTICE = (8, 4, 6, 4)
LIMITS = {np.complex128: 1e-14, np.complex64: 1e-6}


class OperatorsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.rng = np.random.default_rng(3)
        cls.wilson, cls.clover = ref.Quark.random(cls.rng, LATTICE)
        cls.b = cls.wilson.noise(cls.rng)
        cls.gauge = mine(cls.wilson.gauge).copy()
        cls.gauge[:, 2] = np.nan  # the third row is never read

    def agrees(self, name, expected, *arrays, **params):
        for dtype, limit in LIMITS.items():
            found = Set(LATTICE, dtype, **params).result(name, expected.shape, *arrays)
            self.assertLess(distance(found, expected), limit, (name, dtype, params))

    def test_hops_obey_parity_and_dagger(self):
        matrices = noise(self.rng, 4, 3, *self.b[0].shape)
        for parity, dagger in itertools.product((0, 1), repeat=2):
            hopped = self.wilson.hop(parity, self.b[1 - parity], dagger)
            for name, expected, more in (
                ("applyWilsonDslash", hopped, []),
                ("applyDslash", hopped, [0]),
                ("applyDslash", ref.times(matrices, hopped), [mine(matrices)]),
                ("applyCloverDslash", self.clover.divide(parity, hopped), []),
            ):
                arrays = mine(self.b[1 - parity]), self.gauge, *more
                self.agrees(name, mine(expected), *arrays, parity=parity, dagger=dagger)

    def test_the_test_entries_wrap_within_a_rank_and_print_a_time(self):
        links, b = mine(self.wilson.links, (3, 2, 1, 0)), self.b[0]
        local = ref.Quark(links, self.wilson.mass, ref.clover_term(links, self.wilson.kappa))
        for name, expected in (
            ("testWilsonDslash", local.hop(1, mine(b))),
            ("testCloverDslash", local.divide(1, mine(self.wilson.hop(1, b)))),
        ):
            with captured() as output:
                self.agrees(name, expected, mine(b), self.gauge, parity=1)
            self.assertRegex(output.out, r"total time:\d+\.\d+ sec")

    def test_the_clover_term_and_its_inverse(self):
        for parity in (0, 1):
            term = mine(self.clover.clover[parity])
            self.agrees("applyClover", term, self.gauge, parity=parity)
            s = Set(LATTICE, parity=parity)
            inverse = s.put(np.nan * term)
            found = s.result("applyClovers", term.shape, inverse, self.gauge)
            self.assertLess(distance(found, term), 1e-14)
            self.assertLess(distance(inverse.get(), ref.inverse(term)), 1e-14)

    def test_schur_operators_are_on_odd_sites_whatever_the_flags(self):
        ee, oo, ee_inv, oo_inv = map(mine, self.clover.arrays)
        once, clover = self.wilson.schur(self.b[1]), self.clover.schur(self.b[1])
        for name, expected, more in (
            ("applyWilsonBistabCgDslash", once, []),
            ("applyWilsonCgDslash", self.wilson.schur(once, dagger=True), []),
            ("applyCloverBistabCgDslash", clover, [ee, oo, ee_inv, oo_inv]),
            ("applyCloverBistabCgDslash", clover, [0, oo, ee_inv, 0]),
        ):
            self.agrees(name, mine(expected), mine(self.b[1]), self.gauge, *more, dagger=1)

    def test_the_laplacian_takes_any_links(self):
        links, psi = noise(self.rng, 3, 3, 3, *LATTICE[:3]), noise(self.rng, 3, *LATTICE[:3])
        expected = 6 * psi
        for i in range(3):
            u = links[:, :, i]
            expected -= np.einsum("ab...,b...->a...", u, np.roll(psi, -1, 1 + i))
            expected -= np.roll(np.einsum("ba...,b...->a...", u.conj(), psi), 1, 1 + i)
        parts = (mine(array, (-3, -2, -1)) for array in (expected, psi, links))
        self.agrees("applyLaplacian", *parts)

    def test_transfers_and_coarse_stencils_read_their_geometry_at_the_call(self):
        coarse, fine = (3, 2, 1, 4), (6, 2, 3, 4)
        vectors, field = noise(self.rng, 5, 12, *fine), noise(self.rng, 5, *coarse)
        psi, stencil = noise(self.rng, 12, *fine), noise(self.rng, 33, 5, 5, *coarse)
        site, hops, diagonals = np.split(stencil, (1, 9))
        for (name, expected, *arrays), (dtype, limit) in itertools.product(
            (
                ("Restrict", ref.restrict(vectors, psi, coarse), psi, vectors),
                ("ProLong", ref.prolong(vectors, field), field, vectors),
                ("CoarseDslash", ref.apply_stencil(stencil[:9], field), field, hops, site),
                (
                    "CoarseDslashWide",
                    ref.apply_stencil(stencil, field),
                    field,
                    site,
                    hops,
                    diagonals,
                ),
            ),
            LIMITS.items(),
        ):
            s = Set(LATTICE, dtype)
            s.params[:4], s.params[19:24] = fine, field.shape
            found = s.result("applyMultigrid" + name, expected.shape, *arrays)
            self.assertLess(distance(found, expected), limit, name)

    def uniforms(self, sigma, seed):
        """The u_k of generated links exp(i sigma u_k lambda_k)."""
        gell_mann = np.zeros((8, 3, 3), complex)
        gell_mann[:3, :2, :2], gell_mann[7] = PAULI, np.diag([1, 1, -2]) / np.sqrt(3)
        gell_mann[3:5, ::2, ::2] = gell_mann[5:7, 1:, 1:] = PAULI[:2]
        s = Set(LATTICE, sigma=sigma, seed=seed)
        links = np.moveaxis(s.result("applyGaussGauge", self.gauge.shape), (1, 2), (-2, -1))
        self.assertLess(abs(links @ ref.adjoint(links) - np.eye(3)).max(), 1e-14)
        sines, vectors = np.linalg.eigh((links - ref.adjoint(links)) / 2j)
        exponent = vectors * np.arcsin(sines)[..., None, :] @ ref.adjoint(vectors)
        return np.einsum("...ij,kji->...k", exponent, gell_mann).real.ravel() / (2 * sigma)

    def test_the_generator_obeys_sigma_and_seed(self):
        u = self.uniforms(0.1, 42)
        self.assertEqual(u.size * np.prod(GRID), 32 * np.prod(LATTICE))
        self.assertLess(abs(np.sort(u) - np.linspace(0, 1, u.size)).max(), 2 / np.sqrt(u.size))
        self.assertLess(distance(self.uniforms(0.3, 42), u), 1e-12)
        self.assertLess(abs(np.corrcoef(self.uniforms(0.1, -42), u)[0, 1]), 4 / np.sqrt(u.size))
