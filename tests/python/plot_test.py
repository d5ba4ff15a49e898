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
        diquark = output("qcu-propagator", "--sweeps 2 --kappa 0.1 --colours 2 --diquark 0.1")
        history = output("qcu-hmc", "--beta 5.6 --kappa 0.1 --trajectories 3 --steps 4")
        edited = json.dumps(json.loads(pion), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
        with tempfile.TemporaryDirectory() as folder:
            source, picture = Path(folder, "a b.json"), Path(folder, "plot.svg")
            command = [sys.executable, TOP / "examples/python/plot.py", source, picture]
            for text, status, words in (
                (edited, 0, "effective mass"),
                (diquark, 0, "slice norms"),
                (history + history + history[:30], 0, "of 3 accepted"),
                (b"lattice 4x4x4x4", 1, "was --json given"),
                (b"[1]", 1, "none of"),
                (b"{}", 1, "neither"),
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
        from qcu import plot

        mass = plot.effective_mass(np.cosh(0.4 * (np.arange(16) - 8)))
        np.testing.assert_allclose(mass[1:], 0.4)

    def test_only_the_pion_has_that_name_and_only_a_cosh_has_a_mass(self):
        from matplotlib.figure import Figure

        from qcu import plot

        cosh, norms = np.cosh(0.4 * (np.arange(8) - 4)), np.exp(-np.arange(8))
        common = {"kappa": 0.1, "slice_norms": list(norms), "bc": "1,1,0,0.5pi"}
        for record, label, values, has_mass in (
            (common | {"pion": list(cosh), "mu": 0.2}, "pion, kappa 0.1, mu 0.2", cosh, True),
            (common | {"pion": list(cosh), "bc": "1,1,1,0"}, "pion, kappa 0.1", cosh, False),
            (common, "slice norms, kappa 0.1", norms, False),
            ({"kappa": 0.1, "pion": list(norms)}, "slice norms, kappa 0.1", norms, False),
        ):
            figure = Figure()
            plot.plot_correlators(figure, [record])
            (line,) = figure.axes[0].lines
            self.assertEqual((line.get_label(), len(figure.axes)), (label, 1 + has_mass))
            np.testing.assert_array_equal(line.get_ydata(), values)
            if has_mass:
                np.testing.assert_allclose(figure.axes[1].lines[0].get_ydata()[1:], 0.4)
