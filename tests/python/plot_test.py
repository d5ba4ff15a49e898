"""The plots, from the programs' own output."""

import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from support import BUILD, TOP


def output(program, options):
    command = [BUILD / "bin" / program, "--lattice", "2x2x2x8", "--json", *options.split()]
    return subprocess.run(command, check=True, capture_output=True).stdout


@unittest.skipUnless(importlib.util.find_spec("matplotlib"), "matplotlib is not installed")
class PlotTest(unittest.TestCase):
    def test_both_programs_are_plotted_and_other_files_are_named(self):
        pion = output("qcu-propagator", "--sweeps 2 --kappa 0.1")
        history = output("qcu-hmc", "--beta 5.6 --kappa 0.1 --trajectories 3 --steps 4")
        edited = json.dumps(json.loads(pion), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
        with tempfile.TemporaryDirectory() as folder:
            source, picture = Path(folder, "a b.json"), Path(folder, "plot.svg")
            command = [sys.executable, TOP / "examples/python/plot.py", source, picture]
            for text, status, words in (
                (edited, 0, "effective mass"),
                (history + history + history[:30], 0, "of 3 accepted"),
                (b"lattice 4x4x4x4", 1, "was --json given"),
                (b"[1]", 1, "neither"),
            ):
                source.write_bytes(text)
                run = subprocess.run(
                    [*command, "--overwrite"], check=False, capture_output=True, text=True
                )
                self.assertEqual(run.returncode, status, run.stderr)
                self.assertIn(words, run.stderr if status else picture.read_text())
            self.assertIn(
                b"exists", subprocess.run(command, check=False, capture_output=True).stderr
            )

    def test_a_cosh_gives_back_its_mass(self):
        import plot

        mass = plot.effective_mass(np.cosh(0.4 * (np.arange(16) - 8)))
        np.testing.assert_allclose(mass[1:], 0.4)
