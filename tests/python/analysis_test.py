"""Errors, masses and scales from records whose answers are known; qcu-plot; and the tutorial."""

import importlib.util
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from support import TOP, program

HAS_PYERRORS = importlib.util.find_spec("pyerrors")
if HAS_PYERRORS:
    from qcu import analysis

T = np.arange(16)


def hadrons(rng, number, start):
    """Masses of 0.4 and 0.9, with one percent of noise on each slice."""
    pion = np.roll(np.cosh(0.4 * (T - 8)), start)
    nucleon = np.roll(np.exp(-0.9 * T), start) * np.where(T < start, -1, 1)
    correlators = [
        {"name": name, "momentum": [0, 0, 0], "re": list(values * rng.normal(1, 0.01, 16))}
        for name, values in (("pion", pion), ("nucleon", nucleon))
    ]
    common = {"bc": "1,1,1,-1", "boundary": "periodic", "kappa": 0.1}
    return common | {
        "correlators": correlators,
        "source": [0, 0, 0, start],
        "file": f"b6.{number}.lime",
    }


def flows(rng, count):
    """t^2 E is 0.12 t times a factor, so t0 is 2.5 over its mean, and so is w0^2."""
    factors = rng.normal(1, 0.1, count)
    records = []
    for k, factor in enumerate(factors):
        times = np.linspace(1e-9, 4, 30 + k % 7)
        series = {"t": list(times), "energy": list(0.12 * factor / times), "charge": [k % 3]}
        records.append(series | {"reference": 0.3, "file": f"b6.{k}.lime"})
    return records, factors


@unittest.skipUnless(HAS_PYERRORS, "pyerrors is not installed")
class AnalysisTest(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(1)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def saved(self, records):
        (self.folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
        return self.folder / "a.jsonl"

    def test_an_autocorrelated_history_has_its_known_error(self):
        values = [0.0]
        for step in self.rng.normal(size=20000):
            values.append(0.8 * values[-1] + 0.6 * step)
        rows = [{"trajectory": n, "dH": 0, "plaquette": x} for n, x in enumerate(values)]
        ensemble = analysis.load(self.saved(rows[9000:] + rows[:10000]), skip=1)
        mean = ensemble.observable("plaquette")
        self.assertAlmostEqual(mean.value, np.mean(values[1:]))
        self.assertAlmostEqual(mean.dvalue / np.sqrt(9 / 20000), 1, delta=0.1)

    def test_masses_from_sources_anywhere(self):
        records = [hadrons(self.rng, 10 * n, t) for n in range(100, 0, -1) for t in (0, 13)]
        ensemble = analysis.Ensemble(records + records[:7])
        self.assertEqual(
            (ensemble.name, ensemble.numbers), ("b6.*.lime", list(range(10, 1001, 10)))
        )
        for name, exact in (("pion", 0.4), ("nucleon", 0.9)):
            for method in (analysis.mass, analysis.fit_mass):
                found = method(ensemble.correlator(name), 2, 6)
                self.assertLess(abs(found.value - exact), 4 * found.dvalue)
                self.assertLess(found.dvalue, 1e-3)
        for words, call in (
            ("differ in kappa", lambda: analysis.Ensemble([*records, records[0] | {"kappa": 0.2}])),
            ("5 fields", lambda: analysis.Ensemble(records[:8])),
            ("lacks the rho", lambda: ensemble.correlator("rho")),
            ("must be real", lambda: analysis.observable([1j] * 9, "a")),
        ):
            with self.assertRaisesRegex((ValueError, TypeError), words):
                call()

    def test_scales(self):
        records, factors = flows(self.rng, 400)
        ensemble = analysis.Ensemble(records)
        t0, w0 = ensemble.t0(), ensemble.w0()
        np.testing.assert_allclose([t0.value, w0.value**2], 2.5 / factors.mean(), 1e-6)
        self.assertAlmostEqual(t0.dvalue / (2.5 * 0.1 / 20), 1, delta=0.25)

    def test_qcu_plot_draws_each_kind_with_its_errors(self):
        history = program(
            "qcu-hmc", lattice="2x2x2x4", beta=5, trajectories=12, flow_every=2, seed=1
        )
        picture = self.folder / "a.svg"
        for records, options, names in (
            (
                [hadrons(self.rng, n, 3) for n in range(9)],
                ["--plateau", "2", "6"],
                ["pion", "nucleon"],
            ),
            (flows(self.rng, 9)[0], [], ["t0"]),
            (history, ["--skip", "1"], ["plaquette", "dH", "charge"]),
        ):
            command = [
                sys.executable,
                "-B",
                "-m",
                "qcu.plot",
                self.saved(records),
                picture,
                *options,
            ]
            run = subprocess.run(
                [*command, "--overwrite"],
                check=False,
                capture_output=True,
                text=True,
                cwd=self.folder,
            )
            self.assertEqual(re.findall(r"(\w+) \S+ \+- \S+", run.stdout), names, run.stderr)
            self.assertIn(names[-1], picture.read_text())

    def test_the_tutorial_gives_a_pion_mass_and_a_plot(self):
        script = TOP / "examples/python/pion_mass.py"
        self.assertLess(len(script.read_text().splitlines()), 60)
        self.assertIn(script.read_text(), (TOP / "docs/python-tutorial.md").read_text())
        run = subprocess.run(
            [sys.executable, "-B", script],
            check=True,
            capture_output=True,
            text=True,
            cwd=self.folder,
        )
        mass, error = map(float, re.findall(r"pion (\S+) \+- (\S+)", run.stdout)[0])
        self.assertTrue(0.6 < mass < 0.85 and 0 < error < 0.08, run.stdout)
        self.assertGreater((self.folder / "pion_mass.png").stat().st_size, 5000)
