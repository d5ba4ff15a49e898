"""The package's objects against NumPy and exact identities, and what they refuse."""

import importlib.util
import re
import tempfile
import unittest

import numpy as np
from support import GAMMA, TOP, distance, noise, special_unitary, wilson

# isort: split
import qcu

SITES, KAPPA = (6, 2, 4, 2), 0.1
G5 = GAMMA[0] @ GAMMA[1] @ GAMMA[2] @ GAMMA[3]


class Case(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(3)
        self.u, self.b = special_unitary(self.rng, *SITES, 4, 3, 3), noise(self.rng, *SITES, 4, 3)
        self.links = qcu.Gauge.from_array(self.u, seed=1)
        self.lattice, self.quark = self.links.lattice, qcu.Wilson(self.links, kappa=KAPPA)

    def close_to(self, found, expected, limit=1e-13):
        self.assertEqual(np.shape(found), np.shape(expected))
        self.assertLess(distance(np.asarray(found), np.asarray(expected)), limit)

    def spinor(self, values):
        return qcu.Spinor.from_array(self.lattice, values)


class FieldsTest(Case):
    def test_arithmetic_sums_and_views(self):
        a = noise(self.rng, *self.b.shape)
        x, y = self.spinor(a), self.spinor(self.b)
        self.close_to(np.float64(2) * x - y * 1j + (-x) / 4, 1.75 * a - 1j * self.b)
        self.close_to(x.dot(y), np.vdot(a, self.b))
        self.close_to(x.slice_norms("y"), (abs(a) ** 2).sum((0, 1, 3, 4, 5)))
        self.close_to(x.shifted("t", 2), np.roll(a, -2, 0))
        self.close_to(x.copy("f32"), a, 1e-7)
        x.add(2j, y)
        x.part("odd").__imul__(0)
        even = np.indices(SITES).sum(0) % 2 == 0
        self.close_to(x, (a + 2j * self.b) * even[..., None, None])
        self.close_to(y.part("even"), self.b[even].reshape(6, 2, 4, 1, 4, 3))
        self.close_to(self.spinor(np.array([a, self.b])).column(1), self.b)

    def test_every_order_of_an_arrays_axes_gives_the_same_field(self):
        for values, make in (
            (self.u, qcu.Gauge.from_array),
            (np.array([self.b, -self.b]), self.spinor),
        ):
            for _ in range(40):
                order = self.rng.permutation(7)
                stored = np.ascontiguousarray(values.transpose(order)).transpose(np.argsort(order))
                np.testing.assert_array_equal(make(stored).numpy(), values)
        np.testing.assert_array_equal(
            self.spinor(np.broadcast_to(self.b[0], self.b.shape)).numpy()[3], self.b[0]
        )

    def test_noise_moves_on_and_its_parts_add_up(self):
        x, y = qcu.Spinor(self.lattice), qcu.Spinor(self.lattice)
        x.fill_noise("z2"), y.fill_noise("z2")
        self.assertLess(abs(x.dot(y)), 0.2 * x.norm2())
        y.fill_noise("z2", qcu.Random(1))
        self.close_to(x.diluted(time=2, spin=True).numpy().sum(0), y)

    def test_a_gauge_transformation_changes_nothing_that_it_should_not(self):
        g, x = qcu.random_transformation(self.lattice), self.spinor(self.b)
        before = (
            self.links.plaquette(),
            self.links.topology(improved=True).charge,
            self.links.polyakov_loop(),
        )
        images = self.quark @ x, x.laplacian(self.links)
        for each in (self.links, x, *images):
            each.transform(g)
        after = (
            self.links.plaquette(),
            self.links.topology(improved=True).charge,
            self.links.polyakov_loop(),
        )
        self.close_to(after, before)
        self.close_to(self.quark @ x, images[0])
        self.close_to(x.laplacian(self.links), images[1])

    def test_wrong_values_are_refused(self):
        x, links, other = self.spinor(self.b), self.links, qcu.Spinor(qcu.Lattice(SITES[::-1]))
        for kind, words, call in (
            (qcu.Error, "another context", lambda: x + other),
            (TypeError, "qcu_field", lambda: x + self.b),
            (TypeError, "must be a number", lambda: x * x),
            (TypeError, "qcu_field", lambda: x.dot(links)),
            (ValueError, "shape", lambda: x.load(self.b.transpose(0, 2, 1, 3, 4, 5))),
            (ValueError, "axis", lambda: x.shifted(0)),
            (ValueError, "whole", lambda: qcu.Lattice((4, 4, 4, 4.5))),
            (ValueError, "4 entries", lambda: qcu.Lattice((4, 4, 4))),
            (TypeError, "threds", lambda: qcu.Lattice((4, 4, 4, 4), threds=1)),
            (ValueError, "open-sf", lambda: qcu.Lattice((4, 4, 4, 4), boundary="closed")),
            (TypeError, "qcu.Random", lambda: links.heat_bath(6, random=1)),
            (TypeError, "new lattice", lambda: qcu.Gauge(self.lattice, colours=2)),
            (ValueError, "is 0", lambda: links.fix(tolerance=0)),
            (ValueError, "3 entries", lambda: links.smeared("hyp", (0.7, 0.6))),
            (ValueError, "until", lambda: links.flow("t1")),
            (qcu.Error, "step", lambda: links.flow(step=1, steps=100)),
            (qcu.Error, "No such file", lambda: qcu.Gauge.read("/nowhere/a.lime")),
            (ValueError, "null", lambda: links.write("a\0b")),
            (TypeError, "csw", lambda: qcu.Clover(links, kappa=0.1)),
            (qcu.Error, "t is 6", lambda: self.quark.propagator(qcu.point((0, 0, 0, 6)))),
            (TypeError, "qcu.point", lambda: self.quark.propagator((0, 0, 0, 0))),
            (ValueError, "beta needs", lambda: qcu.HMC(links, beta="5,6")),
            (ValueError, "unknown option bet", lambda: qcu.HMC(links, bet=5)),
            (ValueError, "twist and doublet need kappa", lambda: qcu.HMC(links, beta=5, twist=0.1)),
            (TypeError, "must be real", lambda: qcu.HMC(links, beta=5 + 1j)),
            (TypeError, "belongs to the lattice", lambda: qcu.HMC(links, beta=5, boundary="open")),
            (ValueError, "closed", lambda: (view := x.part("even"), x.close(), view.norm2())),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()

    def test_the_version_is_the_librarys(self):
        project = (TOP / "examples/python/pyproject.toml").read_text()
        self.assertEqual(
            re.findall('^version = "(.*)"', project, re.MULTILINE), [qcu.build().version]
        )


class SolvesTest(Case):
    def test_fields_guesses_and_shifts(self):
        x = self.quark.solve(self.spinor(self.b))
        self.close_to(wilson(self.u, KAPPA, x.numpy()), self.b, 1e-10)
        self.quark.solve(self.b, guess=x)
        self.assertEqual(self.quark.results[0].iterations, 0)
        for shift, own in zip((0.1, 1), self.quark.solve_shifts(self.b, (0.1, 1))):
            image = G5 @ wilson(self.u, KAPPA, G5 @ wilson(self.u, KAPPA, own))
            self.close_to(image + shift * own, self.b, 1e-10)
        self.quark.setup_multigrid(vectors=(4, 0, 0))
        self.close_to(self.quark.solve(self.b), x, 1e-9)
        self.assertEqual(self.quark.results[0].method, "multigrid")

    def test_eigenpairs_deflate_and_are_saved(self):
        pairs = self.quark.eigenpairs(3)
        v = pairs.vectors.numpy()
        self.close_to(
            qcu.gamma("5") @ wilson(self.u, KAPPA, v),
            np.einsum("k,k...->k...", pairs.values, v),
            1e-8,
        )
        low = self.quark.normal_eigenpairs(3)
        self.close_to(low.values, pairs.values**2, 1e-9)
        x = self.quark.solve(self.b, mode="normal", deflation=low)
        self.close_to(self.quark.apply(x, mode="normal"), self.b, 1e-10)
        for own in (low, self.links.laplacian_eigenpairs(2)):
            with tempfile.TemporaryDirectory() as folder:
                own.write(f"{folder}/v")
                again = qcu.Eigenpairs.read(f"{folder}/v", self.lattice)
            np.testing.assert_equal(
                (again.values, again.vectors.numpy()), (own.values, own.vectors.numpy())
            )

    def test_an_operator_in_python(self):
        weights = self.rng.uniform(1, 2, (*SITES, 1, 2))
        b = qcu.Field(self.lattice, 2)
        b.fill_noise()
        op = qcu.Operator(lambda out, x: out.load(weights * x.numpy()), positive=True)
        self.close_to(op.solve(b), b.numpy() / weights, 1e-9)
        self.close_to(op.eigenpairs(b, 2).values, np.sort(weights, None)[:2], 1e-9)
        for kind, function in (
            (ZeroDivisionError, lambda out, x: 1 / 0),
            (TypeError, lambda out, x: 2 * x),
        ):
            with self.assertRaises(kind):
                qcu.Operator(function).solve(b)

    @unittest.skipUnless(importlib.util.find_spec("scipy"), "SciPy is not installed")
    def test_scipy_solves_with_it(self):
        from scipy.sparse.linalg import lsqr

        x = lsqr(self.quark.linear_operator(), self.b.ravel(), atol=1e-12, btol=1e-12)[0]
        self.close_to(wilson(self.u, KAPPA, x.reshape(self.b.shape)), self.b, 1e-9)


class HadronsTest(Case):
    def test_sources_and_mesons(self):
        s = self.quark.propagator(qcu.wall(2, momentum=(0, 1, 0)))
        columns, phase = s.columns.numpy(), np.exp(2j * np.pi * np.arange(4) / 4)
        source = np.einsum(
            "sa,cb,t,z,y,x->sctzyxab",
            np.eye(4),
            np.eye(3),
            np.eye(6)[2],
            np.ones(2),
            phase,
            np.ones(2),
        )
        self.close_to(wilson(self.u, KAPPA, columns), source, 1e-9)
        sink, start = noise(self.rng, 4, 4), qcu.gamma("xt")
        self.close_to(start, GAMMA[0] @ GAMMA[3])
        pair = "ef,bitzyxfj,bc,citzyxej,y->t"
        expected = np.einsum(pair, G5 @ sink, columns, start @ G5, columns.conj(), phase.conj())
        self.close_to(s.mesons([(sink, "xt")], (0, 1, 0))[0], expected)
        with tempfile.TemporaryDirectory() as folder:
            s.write(f"{folder}/s", note="mu=3")
            self.close_to(
                qcu.Propagator.read(f"{folder}/s", self.lattice).meson("rho"), s.meson("rho")
            )
        for words, call in (
            ("two colours", lambda: s.meson("diquark")),
            ("one of pion", lambda: s.meson("eta")),
            ("no product", lambda: s.mesons([("6", "5")])),
        ):
            with self.assertRaisesRegex(ValueError, words):
                call()

    def test_the_conserved_current_counts_the_quarks(self):
        s = self.quark.propagator()
        for quarks, whole, spin, source in (
            (1, s.meson("pion"), "5", s.meson_sequential_source("5", 3)),
            (2, s.baryon(), "1", s.baryon_sequential_source("u", 3)),
            (1, s.baryon(), "1", s.baryon_sequential_source("d", 3)),
        ):
            charge = s.current(self.quark, self.quark.propagator(source), "t", spin)
            self.close_to(charge[1] - charge[4], quarks * whole[3], 1e-7)

    def test_loops_and_two_colours(self):
        free = qcu.Wilson(qcu.Gauge((2, 2, 2, 4), colours=2, seed=2), kappa=1e-9)
        means, errors = free.loops(["1", "5"], 2, dilution={"spin": True})
        self.close_to(means, [[64] * 4, [0] * 4], 1e-7)
        self.assertLess(abs(errors).max(), 1e-6)
        dense = qcu.Wilson(
            qcu.Gauge.hot(free.lattice), kappa=0.1, chemical_potential=0.3, diquark=0.1
        )
        s = dense.propagator()
        self.close_to(s.meson("goldstone").real, s.columns.slice_norms() / 2, 1e-9)
        self.assertGreater(dense.observables(4)["chiral_condensate"]["mean"], 0)


class DynamicsTest(Case):
    def test_links_made_from_a_file_with_a_boundary_sign_ask_for_bc(self):
        self.u[-1, ..., 3, :, :] *= -1
        with tempfile.TemporaryDirectory() as folder:
            qcu.Gauge.from_array(self.u).write(f"{folder}/signed.lime")
            signed = qcu.Gauge.read(f"{folder}/signed.lime")
        stout = qcu.StoutLinks(signed, 0.1, 1)
        for links in signed, signed.copy(), signed.smeared("stout", 0.1), stout.links:
            self.assertRaisesRegex(ValueError, "give bc", qcu.Wilson, links, kappa=KAPPA)

    def test_forces_are_the_slopes_of_the_energies(self):
        stout = qcu.StoutLinks(self.links, 0.1, 2)
        heavy, single = (
            qcu.Wilson(self.links, kappa=0.05),
            qcu.RationalTerm(self.quark, force_error=1e-9),
        )
        wilsons = qcu.GaugeTerm(self.links, 2)
        own = qcu.OwnTerm(
            self.links, lambda u: 2 * 6 * 96 * (1 - u.plaquette()), lambda u: wilsons.force()
        )
        p = qcu.Momenta(self.lattice)
        p.refresh()
        self.close_to(p.energy(), (p.numpy() ** 2).sum() / 2)
        smeared = stout.term(qcu.PairTerm(qcu.Wilson(stout.links, kappa=KAPPA)))
        for term in (
            qcu.GaugeTerm(self.links, 2, "iwasaki"),
            qcu.PairTerm(self.quark, heavy),
            single,
            own,
            smeared,
        ):
            term.refresh()
            slope, ends = term.force().dot(p), []
            for step in (1e-5, -2e-5, 1e-5):
                p.move(self.links, step)
                ends.append(term.energy())
            self.close_to((ends[0] - ends[1]) / 2e-5, slope, 1e-5)

    def test_a_trajectory_keeps_its_energy_and_is_reversible(self):
        single = qcu.RationalTerm(self.quark)
        levels = [
            qcu.Level([single.split(0.1)], 2, "omf4"),
            qcu.Level([single, qcu.GaugeTerm(self.links, 5)], 1),
        ]
        dynamics = qcu.Dynamics(self.links, levels, length=0.2)
        self.assertLess(dynamics.reversibility()["links"], 1e-9)
        result = dynamics.trajectory()
        self.assertLess(abs(result.energy_change), 1e-2 * abs(result.action_change))
        p = qcu.Momenta(self.lattice)
        dynamics.integrate(p)
        self.assertGreater(p.energy(), 0)

    def test_a_chain_calls_back_and_tells_when_it_is_stuck(self):
        chain = qcu.HMC(
            self.links,
            beta=5,
            kappa=0.1,
            doublet=(0.1, 0.05),
            bc=(1, 1j, 1, -1),
            length=0.05,
            set={"pair.solver": "cg"},
        )
        plaquettes = []
        records = chain.run(
            9, lambda r: plaquettes.append(self.links.plaquette()) or r["trajectory"] == 2
        )
        self.assertEqual([r["plaquette"] for r in records], plaquettes)
        self.assertEqual(
            (chain.trajectory, records[0]["bc"], records[0]["doublet"]),
            (2, "1,0.5pi,1,-1", [[0.1, 0.05]]),
        )
        with self.assertRaisesRegex(qcu.Error, "in a row"):
            qcu.HMC(self.links, beta=5, steps=1, length=5, max_rejections=2).run(9)
