"""Staggered and domain-wall quarks, against NumPy and the programs."""

import tempfile
import unittest

import numpy as np
from support import distance, noise, program, wilson

# isort: split
import qcu

SHAPE = 4, 2, 2, 4


def staggered_hop(links, chi):
    out, eta = np.zeros_like(chi), np.ones(links.shape[:4])
    for mu in range(4):
        u = eta[..., None, None] * links[..., mu, :, :]
        u[-1] *= -1 if mu == 3 else 1
        out += np.einsum("...ij,...j->...i", u, np.roll(chi, -1, -2 - mu))
        out -= np.roll(np.einsum("...ji,...j->...i", u.conj(), chi), 1, -2 - mu)
        eta = eta * (-1) ** np.indices(eta.shape)[3 - mu]
    return out


class Fermions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.links, cls.rng = qcu.Gauge.quenched(SHAPE, 5.9, 5, seed=1), np.random.default_rng(1)

    def test_staggered_arrays_are_solved_and_deflated(self):
        u, b = self.links.numpy(), noise(self.rng, 2, *SHAPE[::-1], 3)
        quark = qcu.Staggered(self.links, mass=0.1)
        pairs = quark.normal_eigenpairs(4, sites="even")
        for x in quark.solve(b), quark.solve(b, deflation=pairs):
            self.assertLess(distance(0.1 * x + staggered_hop(u, x) / 2, b), 1e-10)
        supplied = qcu.Staggered(
            self.links, mass=0.1, long_links=qcu.Gauge.from_array(0 * u, self.links.lattice)
        )
        self.assertLess(distance(supplied @ b, quark @ b), 1e-14)

    def test_domain_wall_arrays_have_a_slice_axis(self):
        u, psi = self.links.numpy(), noise(self.rng, *SHAPE[::-1], 4, 4, 3)
        walls = np.ones((4, 4, 1))
        walls[0, :2] = walls[-1, 2:] = -0.1
        moved = np.concatenate([np.roll(psi[..., :2, :], 1, 4), np.roll(psi[..., 2:, :], -1, 4)], 5)
        mixed = np.moveaxis(1.5 * psi + 0.5 * walls * moved, 4, 0)
        hopped = np.stack([2.2 * wilson(u, 0.5 / 2.2, each) for each in mixed], 4)
        quark = qcu.DomainWall(self.links, mass=0.1, ls=4)
        self.assertLess(distance(quark @ psi, hopped + psi - walls * moved), 1e-14)
        self.assertLess(distance(quark.solve(quark @ psi), psi), 1e-8)

    def test_propagators_are_the_programs(self):
        with tempfile.TemporaryDirectory() as folder:
            self.links.write(path := f"{folder}/a.nersc")
            common = {"gauge": path, "mass": 0.2, "source": "1,0,0,2"}
            [hisq] = program("qcu-propagator", "--mesons", fermion="hisq", naik=-0.1, **common)
            [corner] = program(
                "qcu-propagator",
                fermion="staggered",
                wall="corner",
                **common | {"source": "0,0,0,2"},
            )
            [walls] = program(
                "qcu-propagator", fermion="mobius", ls=4, channels="rho", momentum="1,0,0", **common
            )
        s = qcu.HISQ(self.links, mass=0.2, epsilon=-0.1).propagator(qcu.point((1, 0, 0, 2)))
        self.assertLess(distance(s.meson("xz"), np.array(hisq["mesons"]["xz"])), 1e-9)
        s = qcu.Staggered(self.links, mass=0.2).propagator(qcu.wall(2), corner=True)
        self.assertLess(distance(s.meson(), np.array(corner["pion"])), 1e-9)
        quark = qcu.DomainWall(self.links, mass=0.2, ls=4)
        rho = quark.propagator(qcu.point((1, 0, 0, 2))).meson("rho", (1, 0, 0))
        self.assertLess(distance(rho.real, np.array(walls["correlators"][0]["re"])), 1e-9)
        self.assertLess(distance(quark.residual_mass, np.array(walls["residual_mass"])), 1e-9)

    def test_a_chain_and_its_terms_take_them(self):
        links = self.links.copy()
        chain = qcu.HMC(
            links, beta=5.6, fermion="hisq", quark=[(2, 0.1), (1, 0.6, -0.2)], length=0.2, seed=1
        )
        self.assertEqual(chain.run(1)[0]["quark"], [[2, 0.1, 0], [1, 0.6, -0.2]])
        quark = qcu.HISQ(links, mass=0.3)
        term = qcu.RationalTerm(quark, flavours=2)
        term.refresh()
        self.assertLess(abs(term.energy() / (3 * 32) - 1), 0.5)
        found = quark.condensate(8)
        self.assertLess(found["error"], 0.1 * found["mean"])

    def test_what_has_no_meaning_is_refused(self):
        quark = qcu.HISQ(self.links, mass=0.1)
        for source in (
            qcu.wall(0, (1, 0, 0)),
            qcu.point().smeared(1, 2),
            qcu.gaussian((0, 0, 0, 0), 1),
        ):
            self.assertRaisesRegex(ValueError, "a point or a wall", quark.propagator, source)
        self.assertRaisesRegex(
            ValueError, "must be or end in", quark.solve, np.ones((4, 2, 2, 4, 4, 3), complex)
        )
        self.assertRaisesRegex(ValueError, "must be one of pion", quark.propagator().meson, "rho")
        self.assertRaisesRegex(
            qcu.Error, "other sign", qcu.DomainWall, self.links, mass=0.1, m5=-1.8
        )
