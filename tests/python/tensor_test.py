"""Tensors against NumPy, through the C API."""

import ctypes as c
import unittest

import numpy as np
from support import distance, noise

# isort: split
import qcu_library as api

SITES = (4, 2, 6, 2)
EXTENTS = dict(zip("abcdCDSsmeEBPOijk", (3, 3, 3, 3, 3, 4, 4, 4, 4, 6, 5, 2, 7, 2, 8, 3, 3)))

# PyQCU's contractions, with the lattice's axes left out; then NumPy's other forms.
PATTERNS = """Cc,sc->sC ab,mb->ma Ss,sC->SC Ss,Cc->SCsc ab,bc->ac abD,bcD->acD abD,cbD->acD
    ab,bc,dc*->ad ba*,bc,cd->ad abD,baD->D abD,bcD,caD->D aaD,bc->bcD D,ab->abD D,abD->abD
    D,abD,bcD->acD abD->baD SCsc,sc->SC Ee,e->E Ee,Be->BE EeO*,eO->EO EeO,EO->eO PEe,Pe->PE
    Pae*,Pbe->Pab ab,bc,cd,da-> aa aa->a Ba,aC ab,Ee-> ab*->ab ,a->a a,a,a,a,a,a,ab->b"""


class TensorParams(c.Structure):
    _fields_ = [
        ("shape", c.c_int * 8),
        ("precision", c.c_int),
        ("real_valued", c.c_bool),
        ("sites", c.c_int),
        ("uniform", c.c_bool),
        ("memory", c.c_void_p),
    ]


class TensorTest(unittest.TestCase):
    def setUp(self):
        self.library, self.context = api.load(), c.c_void_p()
        self.rng = np.random.default_rng(2)
        params = api.ContextParams(api.Four(*SITES[::-1]))
        self.assertEqual(self.library.qcu_context_create(c.byref(self.context), c.byref(params)), 0)
        self.addCleanup(self.library.qcu_context_destroy, self.context)

    def call(self, name, *arguments):
        status = getattr(self.library, "qcu_" + name)(self.context, *arguments)
        self.assertEqual(status, 0, self.library.qcu_message(self.context))

    def move(self, verb, tensor, array):
        layout = api.Layout(precision=api.F32 if array.real.itemsize == 4 else api.F64)
        self.call("tensor_" + verb, tensor, c.c_void_p(array.ctypes.data), c.byref(layout))
        return array

    def tensor(self, array, uniform=False):
        shape = array.shape if uniform else array.shape[4:]
        precision, handle = api.F32 if array.real.itemsize == 4 else api.F64, c.c_void_p()
        params = TensorParams(shape, precision, np.isrealobj(array), uniform=uniform)
        self.call("tensor_create", c.byref(params), c.byref(handle))
        self.addCleanup(self.library.qcu_tensor_destroy, handle)
        self.move("import", handle, np.array(array, order="C"))
        return handle

    def agrees(self, expected, call, limit=1e-14):
        """`call` fills a tensor that holds NaNs."""
        out = self.tensor(np.full(expected.shape, np.nan, expected.dtype))
        call(out)
        found = self.move("export", out, np.empty(expected.shape, expected.dtype))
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
        handles = [self.tensor(array, i in uniform) for i, array in enumerate(arrays)]
        given = pattern.encode(), len(handles), (c.c_void_p * len(handles))(*handles)
        self.agrees(expected, lambda out: self.call("einsum", *given, out))
        for name, axes in (("einsum_slices", (1, 2, 3)), ("einsum_sum", (0, 1, 2, 3))):
            sums = np.asarray(expected.sum(axes, complex))
            found = np.empty(sums.shape, complex)
            self.call(name, *given, c.c_int64(found.size), c.c_void_p(found.ctypes.data))
            self.assertLess(distance(found, sums), 1e-5 if expected.real.itemsize == 4 else 1e-13)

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
            x, y, dot, norm = self.tensor(a), self.tensor(b), (c.c_double * 2)(), c.c_double()
            self.agrees(abs(a), lambda out, x=x: self.call("tensor_abs", out, x))
            self.agrees(np.sqrt(a), lambda out, x=x: self.call("tensor_sqrt", out, x))
            rolled, shifts = np.roll(a, (-1, 3, 0, 5), (3, 2, 1, 0)), api.Four(-1, 3, 0, 5)
            self.agrees(rolled, lambda out, x=x, s=shifts: self.call("tensor_roll", out, x, s))
            self.call("tensor_vdot", x, y, dot)
            self.call("tensor_norm", x, c.byref(norm))
            self.assertAlmostEqual(complex(*dot), np.vdot(a.astype(complex), b), 10)
            self.assertAlmostEqual(norm.value, np.linalg.norm(a.astype(complex).ravel()), 10)

    def test_functions_of_matrices(self):
        for size in (1, 2, 3, 4, 7):
            for part in (np.asarray, np.real):
                a, b = part(noise(self.rng, 2, *SITES, 2, size, size))
                x, y = self.tensor(a), self.tensor(b[..., 0, :, :])
                values, vectors = np.linalg.eig(a)
                power = part(vectors * np.exp(values)[..., None, :] @ np.linalg.inv(vectors))
                product = a @ b[..., :1, :, :]
                self.agrees(product, lambda out, x=x, y=y: self.call("tensor_matmul", out, x, y))
                self.agrees(np.linalg.det(a), lambda o, x=x: self.call("tensor_determinant", o, x))
                self.agrees(power, lambda out, x=x: self.call("tensor_exponential", out, x), 1e-12)

    def test_qr(self):
        for shape in ((3, 3), (2, 5, 2), (2, 4), (192, 12)):
            a = noise(self.rng, *SITES, *shape)
            q, r = np.linalg.qr(a)
            signs, x = np.sign(np.diagonal(r, 0, -2, -1).real), self.tensor(a)
            q, r, spare = q * signs[..., None, :], r * signs[..., None], self.tensor(q)
            self.agrees(q, lambda out, x=x: self.call("tensor_qr", out, None, x))
            self.agrees(r, lambda out, x=x, q=spare: self.call("tensor_qr", q, out, x))
