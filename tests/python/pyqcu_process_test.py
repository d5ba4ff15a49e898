"""The adapter's symbols, threads and forks, and the failures that end a process."""

import itertools
import os
import re
import subprocess
import threading
import unittest

import numpy as np
import pyqcu_reference as ref
from pyqcu_caller import LIBRARY, Set, captured, qcu
from support import TOP, distance, run_script

LATTICE = (4, 4, 4, 4)
START = """
import numpy as np
from pyqcu_process_test import LATTICE, Set, clover, b
s, (ee, oo, ee_inv, oo_inv) = Set(LATTICE), clover.arrays
B, U = s.put(b), s.put(clover.gauge)
def wilson(s, *arrays):
    return s.result("applyWilsonBistabCg", b.shape, *(arrays or (B, U)))
def with_clover(name, *arrays, s=s):
    return s.result("applyClover" + name, b.shape, B, U, *(arrays or clover.arrays))
def multigrid(entries={}, **named):
    s = Set(LATTICE, entries=entries, **named)
    s.slots[np.flatnonzero(s.slots[30:34] == 0) + 30] = U.address
    with_clover("Multigrid", s=s)
"""
FORK = """
import os, signal
x = wilson(s)
if os.fork() == 0:
    signal.alarm(200)
    os._exit(int((wilson(s) != x).any()))
raise SystemExit(os.wait()[1] != 0)
"""

rng = np.random.default_rng(5)
wilson, clover = ref.Quark.random(rng, LATTICE)
b = wilson.noise(rng)


class ProcessTest(unittest.TestCase):
    def test_the_library_exports_the_22_functions_alone(self):
        command = ["nm", "-D", "--defined-only", LIBRARY]
        symbols = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        declared = re.findall(r"\w+Qcu\b", (TOP / "examples/pyqcu/entry_points.h").read_text())
        self.assertEqual(len(declared), 22)
        self.assertCountEqual(symbols.split()[2::3], declared)

    def test_threads_solve_while_others_enter_and_leave(self):
        sets = [Set(LATTICE, atol=1e-6) for _ in range(3)]
        source, gauge = sets[0].put(b), sets[0].put(wilson.gauge)
        outs = [s.put(b) for s in sets]

        def work(s, out, name, calls):
            for _ in range(calls):
                s.call(name, out, source, gauge)

        jobs = ("applyWilsonCg", 10), ("applyWilsonCg", 10), ("applyWilsonDslash", 1000)
        threads = [
            threading.Thread(target=work, args=(s, out, *job))
            for s, out, job in zip(sets, outs, jobs)
        ]
        with captured():
            [t.start() for t in threads], [t.join() for t in threads]
        self.assertTrue((outs[0].get() == outs[1].get()).all())
        self.assertLess(np.linalg.norm(wilson.apply(outs[0].get()) - b), 1e-6)
        self.assertLess(distance(outs[2].get()[0], wilson.hop(0, b[0])), 1e-14)

    def test_a_child_forked_after_a_threaded_solve_solves(self):
        if qcu.build().cuda:
            self.skipTest("CUDA does not survive a fork")
        run = run_script(START + FORK, env=os.environ | {"OMP_NUM_THREADS": "2"})
        self.assertEqual(run.returncode, 0, run.stderr)

    def fails(self, script, words):
        run = run_script(START + script)
        self.assertEqual((run.returncode, words in run.stderr), (1, True), (script, run.stderr))

    def test_clover_arrays_that_disagree_are_refused(self):
        one_entry = "oo_inv[1, 2, 1, 2, 3, 0, 1, 1] += 1e-5\n"
        for name in ("BistabCg", "BistabCgDslash", "Multigrid"):
            self.fails(f"with_clover({name!r}, oo, oo, ee_inv, 0)", "clover_ee_inv is not the inv")
        for dtype, change in itertools.zip_longest(
            ("complex", "'c8'"), (one_entry, "oo_inv *= 1.001\n")
        ):
            script = f"s = Set(LATTICE, {dtype})\nB, U = s.put(b), s.put(clover.gauge)\n"
            self.fails(change + script + "with_clover('BistabCg', s=s)", "clover_oo_inv is not")

    def test_levels_that_cannot_be_used_are_refused(self):
        for script, words in (
            ("multigrid(levels=3)", "set_ptrs[34] must hold the null vectors of level 2"),
            ("multigrid(levels=2, index=33)", "set_ptrs[33] must hold the sit of level 1"),
            ("multigrid(levels=6)", "at most 5 levels"),
            ("multigrid({21: 3}, levels=2)", "level 1 in y is 3, which does not divide 4"),
        ):
            self.fails(script, words)

    def test_other_failures_end_the_process(self):
        for script, words in (
            ("Set(LATTICE, data_type=7)", "params[14] is 7"),
            ("Set(LATTICE, index=100)", "params[15] is 100"),
            ("s.call('applyEnd'), wilson(s)", "holds no set"),
            ("wilson(Set((3, 4, 4, 4)))", "extent in x is 3"),
            ("wilson(s, B, 0)", "address of gauge is 0"),
            ("wilson(s, b * np.nan, U)", "NaN"),
            ("s.call('applyWilsonBistabCg', B, B.address + 64, U)", "out and in overlap"),
            ("s.call('applyWilsonBistabCgDslash', B, B, U)", "out and in overlap"),
            ("s.call('applyWilsonDslash', B, B, U)", "out and in overlap"),
            ("A = s.put(ee)\ns.call('applyClovers', A, A, U)", "clover and clover_inv overlap"),
        ):
            self.fails(script, words)
