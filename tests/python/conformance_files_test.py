"""What qcu-gauge writes, read by the independent reader in QCU_REFERENCE_DIR."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest

import numpy as np
from support import BUILD, reference


class FilesTest(unittest.TestCase):
    def test_written_files_have_their_links_and_checksums(self):
        sys.path.insert(0, str(reference("su3")))
        import read_gauge

        cases = [
            ("ildg_f64_4x4x4x8_chroma_weak.lime", options)
            for options in (
                "nersc",
                "nersc --two-rows",
                "nersc --two-rows --precision f32",
                "ildg",
                "ildg --precision f32",
                "milc",
                "openqcd",
            )
        ]
        cases += [
            ("nersc_su2_2x2_f64be_4x4x4x8_glu.nersc", "ildg"),
            ("nersc_su2_2x2_f64be_4x4x4x8_glu.nersc", "nersc"),
        ]
        cases += [
            ("openqcd_open_8x8x8x8.cnfg", "openqcd"),
            ("scidac_f64_8x8x8x4_quda.lime", "nersc"),
        ]
        launcher = shlex.split(os.environ.get("QCU_TEST_LAUNCHER", ""))
        for name, options in cases:
            with self.subTest(name=name, options=options), tempfile.TemporaryDirectory() as folder:
                source, path = reference("su3/gauge") / name, folder + "/out"
                command = [BUILD / "bin/qcu-gauge", "convert", source, path, "--json", "--format"]
                run = subprocess.run(
                    [*launcher, *command, *options.split()], check=True, capture_output=True
                )
                links, info = read_gauge.load(path)
                rounded = "f32" in options or options == "milc"
                limit = 2e-7 if rounded else 1e-14 if "rows" in options else 0
                self.assertLessEqual(np.abs(links - read_gauge.read(source)).max(), limit)
                self.assertEqual(info["format"].lower(), options.split()[0])
                if options != "openqcd":
                    self.assertEqual(info["checksum"], info["stated_checksum"])
                stated = float(info.get("stated_plaquette", json.loads(run.stdout)["plaquette"]))
                self.assertAlmostEqual(read_gauge.plaquette(links), stated, 6 if rounded else 12)
