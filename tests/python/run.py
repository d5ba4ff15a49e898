"""Runs one module of tests. The exit status is 77 only if every case was skipped."""

import sys
import unittest

result = unittest.main(sys.argv[1], argv=[sys.argv[0], "-v", *sys.argv[2:]], exit=False).result
sys.exit(1 if not result.wasSuccessful() else 77 if len(result.skipped) >= result.testsRun else 0)
