"""Tensors against NumPy."""

import unittest

import numpy as np
from support import distance, noise

# isort: split
import qcu

SITES = (4, 2, 6, 2)
EXTENTS = dict(zip("abcdCDSsmeEBPOijk", (3, 3, 3, 3, 3, 4, 4, 4, 4, 6, 5, 2, 7, 2, 8, 3, 3)))

# PyQCU's contractions, with the lattice's axes left out; then NumPy's other forms.
PATTERNS = """Cc,sc->sC ab,mb->ma Ss,sC->SC Ss,Cc->SCsc ab,bc->ac abD,bcD->acD abD,cbD->acD
    ab,bc,dc*->ad ba*,bc,cd->ad abD,baD->D abD,bcD,caD->D aaD,bc->bcD D,ab->abD D,abD->abD
    D,abD,bcD->acD abD->baD SCsc,sc->SC Ee,e->E Ee,Be->BE EeO*,eO->EO EeO,EO->eO PEe,Pe->PE
    Pae*,Pbe->Pab ab,bc,cd,da-> aa aa->a Ba,aC ab,Ee-> ab*->ab ,a->a a,a,a,a,a,a,ab->b"""


class TensorTest(unittest.TestCase):
    def setUp(self):
        self.lattice, self.rng = qcu.Lattice(SITES[::-1]), np.random.default_rng(2)
        self.call, self.null = self.lattice.call, qcu.library().ffi.NULL

    def tensor(self, array, uniform=False):
        return qcu.Tensor.from_array(self.lattice, array, uniform=uniform)

    def agrees(self, expected, found, limit=1e-14):
        """`found` is a tensor, or a call that fills one that holds NaNs."""
        if callable(found):
            call, found = found, self.tensor(np.full(expected.shape, np.nan, expected.dtype))
            call(found)
        found = found.numpy()
        self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
        self.assertLess(distance(found, expected), limit * (1e8 if found.real.itemsize == 4 else 1))

    def check_einsum(self, pattern, arrays, uniform=()):
        inputs, arrow, result = pattern.replace(" ", "").partition("->")
        if not arrow:
            result = "".join(sorted(k for k in inputs if k.isalpha() and inputs.count(k) == 1))
        terms, values = [], []
        for i, (term, array) in enumerate(zip(inputs.split(","), arrays)):
            terms.append("tzyx" + term.rstrip("*"))
            array = np.broadcast_to(array, SITES + array.shape) if i in uniform else array
            values.append(array.conj() if "*" in term else array)
        expected = np.einsum(",".join(terms) + "->tzyx" + result, *values)
        tensors = [self.tensor(array, i in uniform) for i, array in enumerate(arrays)]
        given = pattern.encode(), len(tensors), [each.handle for each in tensors]
        self.agrees(expected, lambda out: self.call("einsum", *given, out))
        self.agrees(expected, qcu.einsum(pattern, *tensors))
        limit = 1e-5 if expected.real.itemsize == 4 else 1e-13
        sums = expected.sum((1, 2, 3), complex)
        self.assertLess(distance(qcu.einsum_slices(pattern, *tensors), sums), limit)
        total = np.empty(sums.shape[1:], complex)
        place = qcu.library().ffi.from_buffer("qcu_complex_f64[]", total)
        self.call("einsum_sum", *given, total.size, place)
        self.assertLess(distance(total, sums.sum(0)), limit)

    def test_every_pattern_with_complex_real_and_uniform_operands(self):
        for pattern in [*PATTERNS.split(), "Ee, e -> E"]:
            terms = pattern.partition("->")[0].split(",")
            shapes = [[EXTENTS[k] for k in term if k.isalpha()] for term in terms]
            arrays = [noise(self.rng, *SITES, *shape) for shape in shapes]
            with self.subTest(pattern):
                self.check_einsum(pattern, arrays)
                self.check_einsum(pattern, [array.astype("c8") for array in arrays])
                self.check_einsum(pattern, [arrays[0].real, *arrays[1:]])
                self.check_einsum(pattern, [np.array(arrays[0][0, 0, 0, 0]), *arrays[1:]], {0})

    def test_an_ellipsis_broadcasts(self):
        for shapes in (((4, 8), (1, 8, 3, 3)), ((2, 1, 8), (1, 5, 8, 3, 3)), ((8,), (8, 3, 3))):
            self.check_einsum("...i,...ijk->...jk", [noise(self.rng, *SITES, *s) for s in shapes])
        self.check_einsum(
            "a...b,b...->...a", [noise(self.rng, *SITES, *s) for s in ((3, 2, 4), (4, 1))]
        )

    def test_functions_of_entries(self):
        for kind in (complex, "c8"):
            a, b = noise(self.rng, 2, *SITES, 2, 3).astype(kind)
            a.flat[:3] = 0, -4, complex(-4, -0.0)
            x, y, wide = self.tensor(a), self.tensor(b), a.astype(complex)
            self.agrees(abs(a), abs(x))
            self.agrees(np.sqrt(a), x.sqrt())
            self.agrees(np.roll(a, (-1, 3, 0, 5), (3, 2, 1, 0)), x.rolled((-1, 3, 0, 5)))
            self.assertAlmostEqual(x.dot(y), np.vdot(wide, b), 10)
            norm = self.lattice.measure("double", "tensor_norm", x)
            self.assertAlmostEqual(norm, np.linalg.norm(wide.ravel()), 10)
            y.combine(2j, 3, x.copy())
            self.agrees(2j * b + 3 * a, y)

    def test_fields_go_in_and_out_and_memory_is_shared(self):
        values = noise(self.rng, 2, *SITES, 4, 3)
        spinor = qcu.Spinor.from_array(self.lattice, values)
        tensor, back = qcu.Tensor.of(spinor), spinor.zeros_like()
        self.agrees(np.moveaxis(values, 0, 4), tensor)
        tensor.store(back)
        np.testing.assert_array_equal(back.numpy(), values)
        if qcu.build().cuda:
            return
        memory = np.zeros((2, 3, np.prod(SITES) // 2))
        shared = qcu.Tensor(self.lattice, [3], real=True, memory=memory)
        memory[1, 2, 0] = 5
        self.assertEqual((shared.numpy()[0, 0, 0, 1, 2], shared.dot(shared)), (5, 25))
        for wrong in (memory[:, ::-1], memory[:, :2], memory.astype(">f8")):
            with self.assertRaisesRegex(ValueError, "memory"):
                qcu.Tensor(self.lattice, [3], real=True, memory=wrong)

    def test_functions_of_matrices(self):
        for size in (1, 2, 3, 4, 7):
            for part in (np.asarray, np.real):
                a, b = part(noise(self.rng, 2, *SITES, 2, size, size))
                x, y = self.tensor(a), self.tensor(b[..., 0, :, :])
                values, vectors = np.linalg.eig(a)
                power = part(vectors * np.exp(values)[..., None, :] @ np.linalg.inv(vectors))
                product = a @ b[..., :1, :, :]
                self.agrees(product, lambda out, x=x, y=y: self.call("tensor_matmul", out, x, y))
                self.agrees(np.linalg.det(a), x.determinant())
                self.agrees(power, x.exponential(), 1e-12)

    def test_qr(self):
        for shape in ((3, 3), (2, 5, 2), (2, 4), (192, 12)):
            a = noise(self.rng, *SITES, *shape)
            q, r = np.linalg.qr(a)
            signs, x = np.sign(np.diagonal(r, 0, -2, -1).real), self.tensor(a)
            q, r = q * signs[..., None, :], r * signs[..., None]
            self.agrees(q, lambda out, x=x: self.call("tensor_qr", out, self.null, x))
            self.agrees(r, x.qr()[1])
