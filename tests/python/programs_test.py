"""Python gives the bits of the programs, on one rank and on two."""

import importlib.util
import os
import pickle
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from support import program

# isort: split
import qcu

SHAPE, QUARK = (4, 4, 4, 8), {"kappa": 0.11, "csw": 1.2}
CHAIN = {"beta": 5.5, "length": 0.2, "seed": 7, "flow_every": 2, "single": 0.1} | QUARK
TIMES = "seconds", "solver_seconds", "file", "terms"


def untimed(records):
    return [{k: v for k, v in record.items() if k not in TIMES} for record in records]


def work(folder, comm=None):
    """What the programs are asked for below."""
    made = qcu.Gauge.quenched(SHAPE, 5.9, 3, seed=5, comm=comm)
    made.write(f"{folder}/own.nersc")
    links = qcu.Gauge.read(f"{folder}/a.nersc", comm=comm)
    quark = qcu.Clover(links, **QUARK)
    s = quark.propagator(qcu.point((1, 0, 0, 5)).smeared(1, 4))
    moving = [(0, 0, 0), (0, 1, 1)]
    flow = links.flow(0.3)
    found = {
        "correlators": [
            *s.meson("pion", moving),
            *s.meson("rho", moving),
            *s.baryon("nucleon", moving),
        ],
        "pcac": s.pcac(),
        "dense": qcu.Clover(links, chemical_potential=0.2, **QUARK).propagator().meson("pion"),
        "flow": {
            name: getattr(flow, name)
            for name in ("t", "energy", "charge_improved", "charge_slices")
        },
        "loops": links.smeared("hyp", (0.75, 0.6, 0.3)).wilson_loops(2, 3),
        "theta": links.copy().fix("coulomb", tolerance=1e-6).theta,
        "eigenvalues": quark.eigenpairs(2, tolerance=1e-4).values,
        "chain": untimed(qcu.HMC(links, **CHAIN).run(2)),
        "block": (links.lattice.block, made.numpy()),
    }
    return found


class ProgramsTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "a.nersc"
        program("qcu-gauge", "generate", self.file, lattice="4x4x4x8", beta=5.9, sweeps=3, seed=5)

    def compare(self, found, launcher=()):
        def run(name, *words, **options):
            return program(name, *words, launcher=launcher, **options)

        same = np.testing.assert_array_equal
        whole = qcu.Gauge.read(self.file).numpy()
        same(qcu.Gauge.read(self.folder / "own.nersc").numpy(), whole)
        same(found["block"][1], whole[found["block"][0]])
        words = "--momentum=0,0,0", "--momentum=0,1,1", "--pcac", "--smear=1,4", "--source=1,0,0,5"
        [line] = run(
            "qcu-propagator", *words, gauge=self.file, channels="pion,rho,nucleon", **QUARK
        )
        same(
            found["correlators"],
            [np.add(c["re"], np.multiply(1j, c["im"])) for c in line["correlators"]],
        )
        same(found["pcac"], line["pcac"])
        [line] = run("qcu-propagator", gauge=self.file, channels="pion", mu=0.2, **QUARK)
        same(found["dense"].real, line["correlators"][0]["re"])
        [line] = run("qcu-gauge", "flow", self.file, "--slices", until=0.3)
        for name, series in found["flow"].items():
            same(series, line[name])
        [line] = run("qcu-gauge", "loops", self.file, max="2,3", links="hyp:0.75,0.6,0.3")
        same(found["loops"], line["loops"])
        [line] = run("qcu-gauge", "fix", self.file, self.folder / "b.nersc", "--coulomb", tol=1e-6)
        same(found["theta"], line["theta"])
        [line] = run("qcu-eigen", gauge=self.file, count=2, tol=1e-4, **QUARK)
        same(found["eigenvalues"], line["eigenvalues"])
        self.assertEqual(
            found["chain"], untimed(run("qcu-hmc", gauge=self.file, trajectories=2, **CHAIN))
        )

    def test_on_one_rank(self):
        self.compare(work(self.folder))

    def test_on_two_ranks(self):
        if not (qcu.build().mpi and importlib.util.find_spec("mpi4py")):
            self.skipTest("there is no MPI, or no mpi4py")
        launcher = os.environ["QCU_MPIEXEC"], "-n", "2"
        script = [sys.executable, "-B", "-m", "mpi4py", __file__, self.folder]
        subprocess.run([*launcher, *script], check=True, timeout=600)
        self.compare(pickle.loads((self.folder / "found").read_bytes()), launcher)

    def test_each_goes_on_from_the_others_checkpoints(self):
        options = {"beta": 5.5, "length": 0.2, "seed": 3, "start": "hot", "kappa": 0.1}
        unbroken = untimed(
            program("qcu-hmc", lattice="4x4x4x4", boundary="open", trajectories=3, **options)
        )
        folder, links = self.folder / "run", qcu.Gauge((4, 4, 4, 4), boundary="open")
        with qcu.HMC(links, checkpoint=folder, **options) as chain:
            found = [chain.step()]
        found += program("qcu-hmc", checkpoint=folder, trajectories=2)
        found += qcu.HMC(links, checkpoint=folder).run(3)
        self.assertEqual(untimed(found), unbroken)
        with self.assertRaisesRegex(qcu.Error, "another boundary"):
            qcu.HMC(qcu.Gauge((4, 4, 4, 4)), checkpoint=folder)

    def test_files_keep_their_boundaries_and_propagators_their_potential(self):
        for name, ends in (
            ("a.lime", {"boundary": "sf", "phi": (0.5, -0.2), "cg": 1.1}),
            ("a.milc", {"boundary": "open"}),
        ):
            links = qcu.Gauge.hot((4, 4, 4, 4), **ends)
            links.write(self.folder / name)
            again = qcu.Gauge.read(self.folder / name)
            self.assertEqual(again.lattice.time_boundary, links.lattice.time_boundary)
            [line] = program("qcu-gauge", "info", self.folder / name)
            self.assertEqual(line["boundary"], ends["boundary"])
            with self.assertRaisesRegex((qcu.Error, ValueError), ends["boundary"]):
                qcu.Gauge.read(self.folder / name, boundary="periodic")
        saved = self.folder / "s.lime"
        program("qcu-propagator", gauge=self.file, mu=0.2, save=saved, **QUARK)
        with self.assertRaisesRegex(ValueError, "minus this one's chemical potential"):
            qcu.Propagator.read(saved, qcu.Lattice(SHAPE)).meson("pion")


if __name__ == "__main__":
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    results = work(sys.argv[1], world)
    if world.rank == 1:
        Path(sys.argv[1], "found").write_bytes(pickle.dumps(results))

    # One rank drops each lattice at once, and the other only later.
    kept = [
        qcu.Lattice(SHAPE, comm=world) if world.rank else qcu.Lattice(SHAPE, comm=world).rank
        for _ in range(5)
    ]
    del kept
    lattice = qcu.Lattice(SHAPE, comm=world)
    assert not qcu.Lattice._dropped and len(set(world.allgather(lattice.random.seed))) == 1
    chain = qcu.HMC(qcu.Gauge.hot(lattice), beta=5, length=0.1)
    assert len(chain.run(5, lambda record: world.rank == 0)) == 1
    alone = qcu.Gauge.hot(SHAPE, comm=world.Split(world.rank), seed=1)
    assert qcu.HMC(alone, beta=5, length=0.1).step()["trajectory"] == alone.lattice.ranks == 1
