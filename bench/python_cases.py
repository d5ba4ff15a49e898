"""What Python adds to qcu's times, as JSON lines like qcu-bench's. `python.propagator`, `.flow` and
`.trajectory` are its time over the program's for the same work, which gives the same bits.
Neither time has the freeing of the results. `python.call.*` are whole calls on 16 sites."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qcu

QUARK = {"kappa": 0.125, "csw": 1.769}
CHAIN = {"beta": 6.0, "steps": 2, "length": 0.1, "seed": 1} | QUARK


def program(name: str, *words: object, **options: object) -> list[dict[str, Any]]:
    """Its JSON lines, each with the time at which it came."""
    command = [name, *map(str, words), *(f"--{k}={v}" for k, v in options.items()), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        return [json.loads(line) | {"came": time.perf_counter()} for line in run.stdout or ()]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def propagator(path: Path) -> tuple[float, Any]:
    links = qcu.Gauge.read(path)

    def work() -> tuple[Any, ...]:
        quark = qcu.Clover(links, **QUARK)
        found = quark.propagator()
        return found.columns.slice_norms()[1], quark, found

    seconds, (pion, *_) = timed(work)
    return seconds, pion


def flow(path: Path) -> tuple[float, Any]:
    links = qcu.Gauge.read(path)
    seconds, found = timed(lambda: links.flow(1))
    return seconds, found.energy[-1]


def report(case: str, value: float, unit: str, **more: float) -> None:
    print(json.dumps({"case": case, "value": value, "unit": unit} | more), flush=True)


def compare(
    case: str, own: list[tuple[float, Any]], lines: list[Any], result: Callable[[Any], Any]
) -> None:
    """The first of each is a warm-up, and the least of the others counts."""
    for (_, found), line in zip(own, lines, strict=True):
        if abs(found - result(line)) > 1e-13 * abs(found):
            raise SystemExit(f"{case}: Python gives {found}, but the program {result(line)}")
    seconds, baseline = min(t for t, _ in own[1:]), min(line["seconds"] for line in lines[1:])
    report(case, seconds / baseline, "ratio", seconds=seconds, baseline=baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extent", type=int, default=16)
    parser.add_argument("--repeats", type=int, default=4)
    options = parser.parse_args()
    size, runs = options.extent, range(1 + options.repeats)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "links.nersc")
        qcu.Gauge.quenched([size] * 4, 6.0, 20, seed=1).write(path)
        files = [path for _ in runs]
        lines = program("qcu-propagator", "--gauge", *files, **QUARK)
        compare(
            f"python.propagator.{size}",
            [propagator(path) for _ in runs],
            lines,
            lambda r: r["pion"][1],
        )
        lines = program("qcu-gauge", "flow", *files, until=1)
        compare(f"python.flow.{size}", [flow(path) for _ in runs], lines, lambda r: r["energy"][-1])
        lines = program("qcu-hmc", gauge=path, trajectories=len(runs), **CHAIN)
        # A trajectory's own `seconds` leave out the measurements of its line.
        for before, line in itertools.pairwise(lines):
            line["seconds"] = line["came"] - before["came"]
        chain = qcu.HMC(qcu.Gauge.read(path), **CHAIN)
        steps = [timed(lambda: chain.step()["dH"]) for _ in runs]
        compare(f"python.trajectory.{size}", steps, lines, lambda r: r["dH"])

    lattice = qcu.Lattice((2, 2, 2, 2))
    x, y, quark = (
        qcu.Spinor(lattice),
        qcu.Spinor(lattice),
        qcu.Wilson(qcu.Gauge(lattice), kappa=0.1),
    )
    calls = {"add": lambda: y.add(0.5, x), "norm2": x.norm2, "apply": lambda: quark.apply(x, out=y)}
    for name, call in calls.items():
        times = [timed(call)[0] for _ in range(2000)]
        report(f"python.call.{name}.2", 1e6 * statistics.median(times), "us")


if __name__ == "__main__":
    main()
