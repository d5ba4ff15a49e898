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

    def drive(self, *arguments, launcher=()):
        environment = {**os.environ, "PYTHONPATH": str(self.driver.parent)}
        command = [*launcher, sys.executable, "-B", self.driver, LIBRARY, *map(str, arguments)]
        run = subprocess.run(
            command, check=False, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def test_the_exported_functions_are_those_of_the_protocol(self):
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
