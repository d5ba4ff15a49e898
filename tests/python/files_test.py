"""What qcu-gauge writes, read by NumPy from the formats' definitions."""

import os
import re
import shlex
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
from support import BUILD, special_unitary

LATTICE = (4, 2, 6, 8)


def plaquette(links):
    u, total = [links[..., mu, :, :].astype(complex) for mu in range(4)], 0
    for mu, nu in zip(*np.triu_indices(4, 1)):
        one, other = u[mu] @ np.roll(u[nu], -1, 3 - mu), u[nu] @ np.roll(u[mu], -1, 3 - nu)
        total += np.vdot(other, one).real
    return total / (6 * np.prod(LATTICE) * links.shape[-1])


def word_sum(data):
    return int(np.frombuffer(data, ">u4").sum(dtype=np.uint32))


def rotated_sums(words):
    """The exclusive or of word n turned left by n mod 29 bits, and by n mod 31."""
    words = np.array(words, np.uint64)
    shifted = [words << np.arange(len(words), dtype=np.uint64) % np.uint64(m) for m in (29, 31)]
    return [int(np.bitwise_xor.reduce(s.view(np.uint32))) for s in shifted]


def nersc_file(links):
    n, data = links.shape[-1], links.astype(">c16").tobytes()
    header = {f"DIMENSION_{i}": extent for i, extent in enumerate(LATTICE, 1)} | {
        "DATATYPE": f"4D_SU{n}_GAUGE_{n}x{n}",
        "FLOATING_POINT": "IEEE64BIG",
        "CHECKSUM": f"{word_sum(data):x}",
        "PLAQUETTE": plaquette(links),
    }
    lines = ["BEGIN_HEADER", *(f"{key} = {value}" for key, value in header.items()), "END_HEADER\n"]
    return "\n".join(lines).encode() + data


class FilesTest(unittest.TestCase):
    def read_nersc(self, file, colours):
        text, _, data = file.partition(b"END_HEADER\n")
        header = dict(re.findall(r"(\w+) *= *(.*)", text.decode()))
        self.assertEqual(tuple(int(header[f"DIMENSION_{i}"]) for i in (1, 2, 3, 4)), LATTICE)
        self.assertEqual(int(header["CHECKSUM"], 16), word_sum(data))
        kind = {"IEEE64BIG": ">c16", "IEEE32BIG": ">c8"}[header["FLOATING_POINT"]]
        rows = 2 if header["DATATYPE"] == "4D_SU3_GAUGE" else colours
        links = np.frombuffer(data, kind).reshape(*LATTICE[::-1], 4, rows, colours).astype(complex)
        if rows < colours:
            third = np.cross(links[..., :1, :], links[..., 1:, :]).conj()
            links = np.concatenate([links, third], -2)
        places = 6 if kind == ">c8" else 12
        trace = np.trace(links, 0, -2, -1).real.mean() / colours
        self.assertAlmostEqual(float(header["PLAQUETTE"]), plaquette(links), places)
        self.assertAlmostEqual(float(header["LINK_TRACE"]), trace, places)
        return links

    def read_ildg(self, file, colours):
        records, at = {}, 0
        while at < len(file):
            magic, _, _, size, name = struct.unpack_from(">IHHQ128s", file, at)
            self.assertEqual(magic, 0x456789AB)
            records[name.rstrip(b"\0").decode()] = file[at + 144 : at + 144 + size]
            at += 144 + (size + 7) // 8 * 8
        xml = (records["ildg-format"] + records["scidac-checksum"]).decode()
        tags, data = dict(re.findall(r"<(\w+)>([^<]+)</", xml)), records["ildg-binary-data"]
        self.assertEqual(tuple(int(tags["l" + axis]) for axis in "xyzt"), LATTICE)
        self.assertEqual(tags["field"], f"su{colours}gauge")
        sites = np.frombuffer(data, np.uint8).reshape(np.prod(LATTICE), -1)
        sums = rotated_sums([zlib.crc32(site) for site in sites])
        self.assertEqual([int(tags[name], 16) for name in ("suma", "sumb")], sums)
        links = np.frombuffer(data, f">c{int(tags['precision']) // 4}")
        return links.reshape(*LATTICE[::-1], 4, colours, colours)

    def read_milc(self, file, colours):
        order = "<" if struct.unpack_from("<i", file) == (20103,) else ">"
        magic, *lattice, _, site_order, sum29, sum31 = struct.unpack_from(order + "5i64si2I", file)
        self.assertEqual((magic, tuple(lattice), site_order), (20103, LATTICE, 0))
        self.assertEqual([sum29, sum31], rotated_sums(np.frombuffer(file, order + "u4", offset=96)))
        links = np.frombuffer(file, order + "c8", offset=96)
        return links.reshape(*LATTICE[::-1], 4, colours, colours)

    def read_openqcd(self, file, colours):
        """Odd sites in the order t x y z, each with its links forward and back along t x y z."""
        t, x, y, z, stated = struct.unpack_from("<4id", file)
        self.assertEqual((x, y, z, t), LATTICE)
        stars = np.frombuffer(file, "<c16", offset=24).reshape(-1, 4, 2, colours, colours)
        odd = np.indices((t, x, y, z)).sum(0) % 2 == 1
        directions = []
        for axis in (1, 2, 3, 0):
            forward, back = np.zeros((2, t, x, y, z, colours, colours), complex)
            forward[odd], back[odd] = stars[:, axis, 0], stars[:, axis, 1]
            directions.append((forward + np.roll(back, -1, axis)).swapaxes(1, 3))
        links = np.stack(directions, 4)
        self.assertAlmostEqual(stated, colours * plaquette(links), 12)
        return links

    def test_written_files_have_their_links_and_checksums(self):
        launcher = shlex.split(os.environ.get("QCU_TEST_LAUNCHER", ""))
        for colours, options, limit in (
            (3, "nersc", 0),
            (3, "nersc --two-rows", 1e-14),
            (3, "nersc --two-rows --precision f32", 2e-7),
            (3, "ildg", 0),
            (3, "ildg --precision f32", 1e-7),
            (3, "milc", 1e-7),
            (3, "openqcd", 0),
            (2, "nersc", 0),
            (2, "ildg", 0),
        ):
            links = special_unitary(np.random.default_rng(6), *LATTICE[::-1], 4, colours, colours)
            with self.subTest(options, colours=colours), tempfile.TemporaryDirectory() as folder:
                source, out = Path(folder, "in"), Path(folder, "out")
                source.write_bytes(nersc_file(links))
                command = [*launcher, BUILD / "bin/qcu-gauge", "convert", source, out, "--format"]
                subprocess.run([*command, *options.split()], check=True, stdout=subprocess.DEVNULL)
                found = getattr(self, "read_" + options.split()[0])(out.read_bytes(), colours)
                self.assertLessEqual(abs(found - links).max(), limit)
