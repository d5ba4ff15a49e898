"""Real PyTorch and CuPy arrays, where there are those packages and a GPU."""

import importlib.util
import unittest

import numpy as np
from support import distance, noise, special_unitary, wilson

# isort: split
import qcu

SITES = (6, 4, 2, 4)


class GpuArraysTest(unittest.TestCase):
    def setUp(self):
        rng = np.random.default_rng(1)
        self.links, self.b = special_unitary(rng, *SITES, 4, 3, 3), noise(rng, *SITES, 4, 3)

    def device_module(self, name):
        if not importlib.util.find_spec(name):
            self.skipTest(f"{name} is not installed")
        if not qcu.build().cuda:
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
            solver = qcu.Solver(cupy.asarray(self.links), kappa=0.1)
        with cupy.cuda.Stream(non_blocking=True):
            x = solver.solve(cupy.asarray(self.b))
        self.assertIsInstance(x, cupy.ndarray)
        self.assertLess(distance(wilson(self.links, 0.1, x.get()), self.b), 1e-10)

    def test_fields_convert_and_tensors_share_memory(self):
        for name in ("torch", "cupy"):
            module = self.device_module(name)
            links = qcu.Gauge.from_array(self.links)
            array = getattr(links, name)()
            self.assertIn("cuda", str(array.device).lower())
            turned = module.moveaxis(module.moveaxis(array, -1, 0) * 1, 0, -1)
            np.testing.assert_array_equal(qcu.Gauge.from_array(turned).numpy(), self.links)

            memory = array.reshape(-1)[: 2 * 3 * 96].reshape(2, 3, 96)
            tensor = qcu.Tensor(links.lattice, [3], memory=memory)
            before = tensor.dot(tensor)
            memory *= 2
            self.assertAlmostEqual(tensor.dot(tensor), 4 * before)
            tensor.load(np.ones((*SITES, 3), complex))
            self.assertEqual(complex(memory.sum()), 2 * 3 * 96)
