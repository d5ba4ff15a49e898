"""PyQCU's layouts and operators in plain NumPy."""

import itertools

import numpy as np
from support import GAMMA, noise, special_unitary, wilson

PLANES = list(itertools.combinations(range(4), 2))
AXIS = np.eye(4, dtype=int)
# The steps of a coarse stencil: its site, hop_nn's [sign][direction], hop_diag's [sign][sign][plane].
STEPS = [0 * AXIS[0], *(s * AXIS[mu] for s in (1, -1) for mu in range(4))]
STEPS += [s * AXIS[mu] + r * AXIS[nu] for s in (1, -1) for r in (1, -1) for mu, nu in PLANES]


def _places(lattice):
    """The t, z, y, x of each [parity][x][y][z][t / 2]."""
    parity, x, y, z, h = np.indices((2, *lattice[:3], lattice[3] // 2))
    return 2 * h + (parity + x + y + z) % 2, z, y, x


def stored(field):
    """From [t][z][y][x][...] to [parity][...][x][y][z][t / 2]."""
    return np.moveaxis(field[_places(field.shape[3::-1])], (1, 2, 3, 4), (-4, -3, -2, -1))


def natural(field):
    lattice = (*field.shape[-4:-1], 2 * field.shape[-1])
    out = np.empty((*lattice[::-1], *field.shape[1:-4]), complex)
    out[_places(lattice)] = np.moveaxis(field, (-4, -3, -2, -1), (1, 2, 3, 4))
    return out


def adjoint(matrices):
    return matrices.conj().swapaxes(-1, -2)


def times(clover, psi):
    return np.einsum("abcd...,cd...->ab...", clover, psi)


def inverse(clover):
    matrices = np.moveaxis(clover.reshape(12, 12, -1), -1, 0)
    return np.moveaxis(np.linalg.inv(matrices), 0, -1).reshape(clover.shape)


def path_product(links, steps):
    """The links along steps (direction, sign) from each site."""
    product, at = np.eye(3), 0 * AXIS[0]
    for mu, sign in steps:
        u = np.roll(links[..., mu, :, :], -(at - (sign < 0) * AXIS[mu]), (3, 2, 1, 0))
        product, at = product @ (u if sign > 0 else adjoint(u)), at + sign * AXIS[mu]
    return product


def clover_term(links, kappa):
    """1 - kappa / 8 sum g_mu g_nu (Q - Q^+), stored."""
    term = np.einsum("ac,bd->abcd", np.eye(4), np.eye(3))
    for mu, nu in PLANES:
        square = [(mu, 1), (nu, 1), (mu, -1), (nu, -1)]
        leaves = sum(path_product(links, square[i:] + square[:i]) for i in range(4))
        spin = GAMMA[mu] @ GAMMA[nu]
        term = term - kappa / 8 * np.einsum("ac,...bd->...abcd", spin, leaves - adjoint(leaves))
    return stored(term)


class Quark:
    """M = A - kappa D on stored fields. `clover` is A, and None for the unit matrix."""

    def __init__(self, links, mass, clover=None):
        self.links, self.mass, self.kappa = links, mass, 1 / (2 * mass + 8)
        self.lattice, self.clover = links.shape[3::-1], clover
        self.gauge = stored(np.moveaxis(links, 4, -1))
        self.inverses = None if clover is None else [inverse(part) for part in clover]
        self.arrays = [] if clover is None else [*clover, *self.inverses]

    @classmethod
    def random(cls, rng, lattice, mass=0.05, spread=0.3):
        """Wilson quarks and clover quarks on one field."""
        wilson_quark = cls(special_unitary(rng, *lattice[::-1], 4, 3, 3, spread=spread), mass)
        links = wilson_quark.links
        return wilson_quark, cls(links, mass, clover_term(links, wilson_quark.kappa))

    def noise(self, rng):
        return noise(rng, 2, 4, 3, *self.gauge.shape[-4:])

    def hop(self, parity, psi, dagger=False):
        """D, or g_5 D g_5, from the other parity to this one."""
        flip = np.array([1, 1, -1, -1] if dagger else [1] * 4)[:, None]
        field = flip * natural(np.array([psi, psi]))
        return stored(flip * (field - wilson(self.links, 1, field, (1, 1, 1, 1))))[parity]

    def diagonal(self, parity, psi):
        return psi if self.clover is None else times(self.clover[parity], psi)

    def divide(self, parity, psi):
        return psi if self.clover is None else times(self.inverses[parity], psi)

    def apply(self, psi):
        parts = [self.diagonal(p, psi[p]) - self.kappa * self.hop(p, psi[1 - p]) for p in (0, 1)]
        return np.array(parts)

    def schur(self, psi, parity=1, dagger=False):
        other = self.divide(1 - parity, self.hop(1 - parity, psi, dagger))
        return self.diagonal(parity, psi) - self.kappa**2 * self.hop(parity, other, dagger)

    def reduce(self, b, parity=1):
        """The source of the Schur system."""
        return b[parity] + self.kappa * self.hop(parity, self.divide(1 - parity, b[1 - parity]))


def _in_blocks(field, coarse):
    extents = [n for c, f in zip(coarse, field.shape[-4:]) for n in (c, f // c)]
    return field.reshape(*field.shape[:-4], *extents)


def restrict(vectors, fine, coarse):
    fine = _in_blocks(fine.reshape(vectors.shape[1:]), coarse)
    return np.einsum("EeXxYyZzTt,eXxYyZzTt->EXYZT", _in_blocks(vectors, coarse).conj(), fine)


def prolong(vectors, field):
    fine = np.einsum("EeXxYyZzTt,EXYZT->eXxYyZzTt", _in_blocks(vectors, field.shape[1:]), field)
    return fine.reshape(vectors.shape[1:])


def apply_stencil(stencil, field):
    """`stencil` has a matrix at each site for each of the first STEPS."""
    neighbours = (np.roll(field, -step, (1, 2, 3, 4)) for step in STEPS)
    return sum(np.einsum("ab...,b...->a...", m, near) for m, near in zip(stencil, neighbours))


def galerkin(operator, vectors, coarse):
    """P^+ A P as a dense matrix, and as a stencil in which a coupling goes to its first step."""
    shape = (len(vectors), *coarse)
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    columns = [restrict(vectors, operator(prolong(vectors, unit)), coarse) for unit in units]
    dense = np.reshape(columns, (len(units), -1)).T
    left = dense.reshape(shape + shape).copy()
    stencil = np.zeros((len(STEPS), shape[0], *shape), complex)
    for site, (n, step) in itertools.product(np.ndindex(*coarse), enumerate(STEPS)):
        coupling = left[(slice(None), *site, slice(None), *(site + step) % coarse)]
        stencil[(n, ..., *site)], coupling[...] = coupling, 0
    assert not left.any()
    return dense, stencil
