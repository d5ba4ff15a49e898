"""Solvers and their errors among processes, threads and copies."""

import copy
import os
import pickle
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support import distance, noise, run_script, special_unitary, wilson

# isort: split
import qcu

SITES = (4, 4, 4, 8)
rng = np.random.default_rng(8)
links, b = special_unitary(rng, *SITES, 4, 3, 3), noise(rng, *SITES, 4, 3)

START = """
import multiprocessing, sys
from workers_test import *
def in_worker(task, method="fork"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        try:
            return pool.apply_async(task).get(200)
        except (qcu.Error, ValueError) as error:
            return error
def inherited():
    return solver.solve(b)
"""
PRETEND_CUDA = """
import stand_ins
for patch in stand_ins.Library(stand_ins.Machine()).patches():
    patch.start()
"""


def fresh():
    return qcu.Solver(links, kappa=0.1).solve(b)


def falls_short():
    return qcu.Solver(links, kappa=0.1).solve(b, max_iterations=2)


class WorkersTest(unittest.TestCase):
    def setUp(self):
        self.solver = qcu.Solver(links, kappa=0.1)
        self.cuda = qcu.build().cuda

    def printed(self, script):
        run = run_script(START + script, env=os.environ | {"OMP_NUM_THREADS": "2"})
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout.splitlines()

    def test_errors_survive_pickling_and_copying(self):
        for source, limit in ((b * np.nan, None), (b, 2)):
            with self.assertRaises(qcu.Error) as caught:
                self.solver.solve(source, max_iterations=limit)
            error = caught.exception
            for twin in (pickle.loads(pickle.dumps(error)), copy.copy(error), copy.deepcopy(error)):
                self.assertEqual((type(twin), str(twin)), (type(error), str(error)))
                np.testing.assert_equal(vars(twin), vars(error))
        self.assertCountEqual(vars(twin), ["status", "solution"])

    def test_a_failed_solve_in_a_pool_raises_in_the_parent(self):
        script = "e = in_worker(falls_short)\nprint(type(e).__name__, e.status, e.solution.shape)"
        self.assertEqual(self.printed(script), [f"NotConverged 9 {b.shape}"])

    def test_a_worker_forked_after_a_threaded_solve_solves(self):
        if self.cuda:
            self.skipTest("CUDA does not survive a fork")
        script = """solver = qcu.Solver(links, kappa=0.1)
x = solver.solve(b)
print([bool((y == x).all()) for y in (in_worker(inherited), in_worker(fresh), inherited())])
with ThreadPoolExecutor(1) as other:
    other.submit(solver.quark.lattice._turn.acquire).result()
    print(in_worker(inherited))
    other.submit(solver.quark.lattice._turn.release)
"""
        same, busy = self.printed(script)
        self.assertEqual(same, "[True, True, True]")
        self.assertIn("was using qcu when this process forked", busy)

    def test_a_worker_forked_after_cuda_is_told_to_spawn_and_a_spawned_one_solves(self):
        script = """solver = qcu.Solver(links, kappa=0.1)
print(in_worker(inherited), in_worker(fresh), sep="\\n")
print((in_worker(fresh, "spawn") == inherited()).all())
"""
        *refusals, same = self.printed(("" if self.cuda else PRETEND_CUDA) + script)
        self.assertEqual(['get_context("spawn")' in line for line in refusals], [True, True])
        self.assertEqual(same, "True")

    def test_a_solver_is_not_copied_and_stays_open(self):
        for duplicate in (copy.copy, copy.deepcopy, pickle.dumps):
            with self.assertRaisesRegex(TypeError, "cannot be copied or pickled"):
                duplicate(self.solver)
        self.assertLess(distance(wilson(links, 0.1, self.solver.solve(b)), b), 1e-10)

    def test_threads_that_share_a_solver_get_their_own_solutions(self):
        sources = noise(rng, 8, *b.shape)
        with ThreadPoolExecutor(4) as pool:
            solutions = np.array(list(pool.map(self.solver.solve, sources)))
        self.assertLess(distance(wilson(links, 0.1, solutions), sources), 1e-10)
