"""QUDA's figures are typed in three places, which must agree with each other."""

import ast
import re
import unittest

from support import TOP


def charted():
    source = ast.parse((TOP / "bench/chart.py").read_text())
    tables = [node for node in source.body if isinstance(node, ast.Assign)]
    return next(ast.literal_eval(node.value) for node in tables if node.targets[0].id == "QUDA")


class Figures(unittest.TestCase):
    def test_qudas_best_multigrid_is_the_one_quoted(self):
        set_up, twelve_solves = 1.13, 1.12
        self.assertEqual(charted()["mg.setup.32"], set_up)
        self.assertAlmostEqual(charted()["mg.propagator.32"], set_up + twelve_solves)
        self.assertRegex((TOP / "README.md").read_text(), r"set-up and 12 solves.*\| 2\.25 s \|")

    def test_the_manual_has_the_charts_figures(self):
        manual = (TOP / "docs/performance.md").read_text()
        rows = dict(re.findall(r"^\| `([a-z_0-9.]+)` \| ([0-9.]+)", manual, re.MULTILINE))
        shared = {case: figure for case, figure in charted().items() if case in rows}
        self.assertGreaterEqual(len(shared), 20)
        self.assertEqual({case: float(rows[case]) for case in shared}, shared)
