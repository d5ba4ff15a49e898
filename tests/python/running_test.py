"""Ctrl-C, progress, the interpreter's lock, and the life of objects."""

import contextlib
import ctypes
import gc
import io
import os
import random
import signal
import sys
import threading
import unittest
from unittest import mock

import numpy as np
from support import run_script

# isort: split
import qcu


class HeapCounts(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def bytes_in_use():
    """malloc's, and 64 for each Python object. Resident pages would count freed memory too."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = HeapCounts
    mapped, _, _, allocated = mallinfo().counts[4:8]
    return mapped + allocated + 64 * sys.getallocatedblocks()


@contextlib.contextmanager
def at_question(number, action):
    """Acts in mid-call, when the library asks for the n-th time whether to go on."""
    asked = []

    def refresh(progress):
        asked.append(None)
        if len(asked) == number:
            action()

    with mock.patch("qcu._progress.Progress.refresh", refresh):
        yield


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


class RunningTest(unittest.TestCase):
    def setUp(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with mock.patch("qcu.lattice._SECONDS_BETWEEN_SIGNAL_CHECKS", 0):
            self.links = qcu.Gauge.gaussian((4, 4, 4, 4), 0.4, seed=1)

    def test_ctrl_c_from_outside_stops_a_call_that_would_not_end(self):
        """The timer's thread runs only if the call has released the interpreter."""
        links = qcu.Gauge.hot((4, 4, 4, 4))
        draws = links.lattice.draws(None)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            links.lattice.call("gauge_heat_bath", links, 6, 2**31 - 1, 0, draws)
        self.assertGreater(links.plaquette(), 0.4)

    def test_after_ctrl_c_the_objects_give_what_they_would_have(self):
        quark = qcu.Clover(self.links, kappa=0.12, csw=1, chemical_potential=0.1)
        calls = (
            lambda: quark.propagator().meson("pion"),
            lambda: quark.normal_eigenpairs(2, form="schur-symmetric", tolerance=1e-4).values,
            lambda: self.links.flow(0.5).energy,
        )
        for call in calls:
            whole = call()
            for number in (1, 3, 7):
                with at_question(number, ctrl_c), self.assertRaises(KeyboardInterrupt):
                    call()
                np.testing.assert_array_equal(call(), whole)

    def test_an_interrupted_chain_goes_on_with_the_same_bits(self):
        options = {
            "beta": 5,
            "kappa": 0.15,
            "single": 0.1,
            "length": 0.1,
            "seed": 1,
            "flow_every": 1,
            "flow_time": 0.1,
        }
        whole = qcu.HMC(self.links.copy(), **options).run(3)[-1]
        chain, number, stops = qcu.HMC(self.links, **options), 1, 0
        while chain.trajectory < 2:
            try:
                with at_question(number, ctrl_c):
                    chain.run(2)
            except KeyboardInterrupt:
                number, stops = number + 1 + number // 2, stops + 1
        last = chain.step()
        self.assertGreater(stops, 5)
        self.assertEqual(
            [last[k] for k in ("dH", "steps", "flow")], [whole[k] for k in ("dH", "steps", "flow")]
        )

    def test_progress_is_shown_in_a_notebook_and_not_in_a_file(self):
        for modules, expected in (({}, ""), ({"ipykernel": mock.Mock()}, "heat bath")):
            with (
                mock.patch("qcu._progress._DELAY", -1),
                mock.patch("qcu._progress.sys", mock.Mock(modules=modules, stderr=io.StringIO())),
                contextlib.redirect_stderr(io.StringIO()) as shown,
            ):
                self.links.heat_bath(6, 2)
            self.assertEqual(shown.getvalue().strip()[:9], expected)

    def test_what_is_dropped_in_mid_call_waits_for_its_end(self):
        lattice, quark = self.links.lattice, qcu.Wilson(self.links, kappa=0.1)
        b = qcu.Spinor(lattice)
        b.fill_noise()
        whole = quark.solve(b).numpy()
        with at_question(1, lambda: (b.close(), quark.close(), self.links.close())):
            np.testing.assert_array_equal(quark.solve(b).numpy(), whole)
        lattice.trim()
        self.assertLess(lattice.usage()["memory"], whole.nbytes)

    def test_a_thousand_creations_and_solves_leave_nothing_in_any_order(self):
        order, sizes = random.Random(1), []
        shared = qcu.Lattice((2, 2, 2, 4)) if qcu.build().cuda else None
        for turn in range(1000):
            lattice = shared if shared and turn % 50 else qcu.Lattice((2, 2, 2, 4))
            links, b = qcu.Gauge.hot(lattice), qcu.Spinor(lattice)
            quark = qcu.Clover(links, kappa=0.05, csw=1)
            b.fill_noise()
            with contextlib.suppress(ValueError, qcu.Error):
                qcu.HMC(links, beta=5, kappa=0.1, csw=1, diquark=0.1)
            objects = [
                lattice,
                links,
                b,
                b.part("odd"),
                quark,
                quark.solve(b),
                qcu.PairTerm(quark),
                qcu.HMC(links, beta=5, single=0.1),
            ]
            del lattice, links, b, quark
            order.shuffle(objects)
            if turn % 3 == 0:
                objects.append(objects)  # leaves the order to the collector
            while turn % 3 and objects:
                dropped = objects.pop()
                if turn % 3 == 1 and dropped is not shared:
                    dropped.close()
            objects = dropped = None
            if turn % 20 == 19:
                gc.collect()
                sizes.append((bytes_in_use(), shared.usage()["memory"] if shared else 0))
        np.testing.assert_array_less(np.subtract(sizes[-1], sizes[9]), (2e6, 1))

    def test_a_process_ends_quietly_with_its_objects_alive(self):
        script = "import support, qcu; u = qcu.Gauge((2, 2, 2, 2)); u.own = qcu.HMC(u, beta=5), qcu.Wilson(u, kappa=0.1).propagator()"
        run = run_script(script)
        self.assertEqual((run.returncode, run.stderr), (0, ""))
