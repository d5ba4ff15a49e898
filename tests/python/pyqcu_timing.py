"""Times whole calls of the adapter on L^4: QCU_BUILD=build python3 tests/python/pyqcu_timing.py L"""

import sys
import timeit

import numpy as np
from pyqcu_caller import Set, captured


def time_entries(lattice, dtype, tolerance):
    half = (*lattice[:3], lattice[3] // 2)
    source = np.random.default_rng(7).random((2, 4, 3, *half, 2)).view(complex)[..., 0]
    atol = tolerance * np.linalg.norm(source)
    even, odd = (Set(lattice, dtype, atol=atol, seed=42, parity=p) for p in (0, 1))
    b, x = even.put(source), even.put(source)
    gauge = even.put(np.zeros((2, 3, 3, 4, *half), dtype))
    clover = ee, oo, ee_inv, oo_inv = [even.put(np.zeros((144, *half), dtype)) for _ in range(4)]
    even.call("applyGaussGauge", gauge)
    even.call("applyClovers", ee, ee_inv, gauge)
    odd.call("applyClovers", oo, oo_inv, gauge)
    for calls, *entry in (
        (1, "applyWilsonCg", x, b, gauge),
        (1, "applyWilsonBistabCg", x, b, gauge),
        (1, "applyCloverBistabCg", x, b, gauge, *clover),
        (1, "applyClover", ee, gauge),
        (1, "applyClovers", ee, ee_inv, gauge),
        (100, "applyWilsonDslash", x, b, gauge),
        (100, "testWilsonDslash", x, b, gauge),
        (20, "applyDslash", x, b, gauge, ee_inv),
        (20, "applyWilsonBistabCgDslash", x, b, gauge),
    ):
        with captured() as output:
            times = timeit.repeat(lambda entry=entry: even.call(*entry), number=calls, repeat=6)
        note = f"{output.iterations} iterations" if hasattr(output, "iterations") else ""
        median = 1e3 * np.median(times[1:]) / calls
        print(f"{dtype.__name__:11}{entry[0]:26}{median:10.3f} ms  {note}{output.err}", flush=True)


for precision in ((np.complex64, 1e-6), (np.complex128, 1e-10)):
    time_entries((int(sys.argv[1]),) * 4, *precision)
