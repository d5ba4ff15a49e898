"""The adapter under PyQCU's driver, which QCU_REFERENCE_DIR holds."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from support import BUILD, distance, reference

LIBRARY = BUILD / "lib/libqcu.so"

# Runs after the driver's definitions, in its namespace.
OTHER_CLOVER_ARRAYS = """
g, U, bp, B, four = collect(1e-10)
A = np.array([g["clover_ee"], g["clover_oo"]]) + 0.02 * noise(2, 4, 3, 4, 3, *half())
twisted = np.array([g["clover_ee"], g["clover_oo"]]) + 0.1j * np.eye(12).reshape(4, 3, 4, 3, 1, 1, 1, 1)
for A in (A, twisted):
    with Set(1) as s:
        x = s("applyCloverBistabCg", B.shape, B, U, 0, Dev(A[1]), Dev(site_inverse(A[0])), 0)
    print("residual", rel(dirac(join(g["gauge"]), kappa(mass), x, A), g["source"]))
"""
THE_FLOOR = """
dtype = np.complex64
U, b = generate(), noise(2, 4, 3, *half())
for atol, limit in ((0, 1000), (1e-9, 1000), (1e-9, 5)):
    with Set(1, atol=atol, max_iter=limit) as s:
        x = s("applyWilsonBistabCg", b.shape, Dev(b), U)
    print("residual", rel(dirac(join(U.get()), kappa(mass), x), b), "loop", last_loop()[0])
"""
THREADS = """
import threading
U, b, found = generate(), Dev(noise(2, 4, 3, *half())), []
def work(index):
    with Set(1, index=index) as s:
        found.append(s("applyWilsonCg", b.shape, b, U))
threads = [threading.Thread(target=work, args=(i,)) for i in range(3)]
[t.start() for t in threads], [t.join() for t in threads]
print("same", sum((x == found[0]).all() for x in found))
"""


class PyQcuTest(unittest.TestCase):
    def setUp(self):
        self.driver = reference("pyqcu/driver.py")
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        flags = shlex.split(os.environ["QCU_SUPPORT_FLAGS"])
        support = reference("pyqcu/support.c")
        command = ["mpicc", "-shared", "-fPIC", support, *flags, "-o", "libsupport.so"]
        subprocess.run(command, check=True, cwd=self.folder)

    def drive(self, *arguments, launcher=(), script=None, status=0):
        program = [self.driver]
        if script:
            start = self.driver.read_text().partition("if mode == 'golden'")[0]
            program = ["-c", start + script + "\nsup.mpi_stop()"]
        environment = {**os.environ, "PYTHONPATH": str(self.driver.parent)}
        command = [*launcher, sys.executable, "-B", *program, LIBRARY, *map(str, arguments)]
        run = subprocess.run(
            command, check=False, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def test_the_library_exports_the_22_functions_alone(self):
        symbols = subprocess.run(
            ["nm", "-D", "--defined-only", LIBRARY], check=True, capture_output=True, text=True
        )
        listed = re.findall(
            r"^\| \d+ \| `(\w+Qcu)`", reference("pyqcu/protocol.md").read_text(), re.MULTILINE
        )
        self.assertEqual(len(listed), 22)
        self.assertCountEqual(symbols.stdout.split()[2::3], listed)

    def test_golden_arrays(self):
        run = self.drive("golden", "found.npz")
        golden, found = np.load(reference("pyqcu/golden.npz")), np.load(self.folder / "found.npz")
        keys = [k for k in golden if np.iscomplexobj(golden[k]) and not k.endswith("_steps")]
        self.assertGreaterEqual(len(keys), 30)
        for key in keys:
            self.assertLess(distance(found[key], golden[key]), 1e-9, key)
        for line in run.stdout.splitlines():
            if line.endswith("DIFFERS"):
                self.assertRegex(line, "_steps|stops at the first|printed")
        self.assertIn("stopped at the iteration limit after 3 iterations", run.stderr)
        self.assertLess(found["wilson_cg_loop"][1], 1e-22)

    def test_single_precision_on_an_uneven_lattice(self):
        self.assertIn("all agree", self.drive("check", 2, 4, 6, 8, "complex64").stdout)

    def test_four_ranks(self):
        for grid in ((1, 1, 2, 2), (2, 2, 1, 1)):
            run = self.drive("ranks", *grid, "multigrid", launcher=["mpiexec", "-n", "4"])
            errors = re.findall(r"(?:': '|\|b\| |multigrid )(\d[-+.e\d]*)", run.stdout)
            self.assertEqual(len(errors), 4 * 8 + 3, run.stdout)
            self.assertLess(max(map(float, errors)), 1e-11, run.stdout)

    def test_clover_arrays_count_with_all_their_entries(self):
        residuals = self.drive("none", script=OTHER_CLOVER_ARRAYS).stdout.split()[1::2]
        self.assertEqual([float(r) < 1e-11 for r in residuals], [True, True])

    def test_an_unreachable_tolerance_is_reported_and_gives_the_iterate(self):
        run = self.drive("none", script=THE_FLOOR)
        rows = [line.split() for line in run.stdout.splitlines()]
        self.assertEqual(
            [float(row[1]) < 5e-7 and int(row[3]) < 300 for row in rows[:2]], [True] * 2
        )
        self.assertTrue(float(rows[2][1]) < 0.5 and rows[2][3] == "4")
        self.assertEqual(re.findall("floor|limit", run.stderr), ["floor", "floor", "limit"])

    def test_threads(self):
        self.assertIn("same 3", self.drive("none", script=THREADS).stdout)

    def test_other_failures_end_the_process(self):
        solve = "s.bind('applyWilsonBistabCg', Dev(B.shape), B, U)()"
        start = "U, B = generate(), Dev(noise(2, 4, 3, *half()))\n"
        for script, words in (
            ("Set(1, extra={14: 7})", "params[14] is 7"),
            ("Set(1, index=100)", "params[15] is 100"),
            (f"s = Set(1)\ns.__exit__()\n{solve}", "holds no set"),
            (f"s = Set(1, extra={{0: 3}})\n{solve}", "extent in x is 3"),
            (f"s, U = Set(1), 0\n{solve}", "address of gauge is 0"),
            (f"s, B = Set(1), Dev(np.full(B.shape, np.nan))\n{solve}", "NaN"),
            ("Set(1).bind('applyWilsonBistabCg', B, B.p + 64, U)()", "out and in overlap"),
            ("Set(1).bind('applyWilsonBistabCgDslash', B, B, U)()", "out and in overlap"),
            ("Set(1).bind('applyWilsonDslash', B, B, U)()", "out and in overlap"),
        ):
            self.assertIn(words, self.drive("none", script=start + script, status=1).stderr)
