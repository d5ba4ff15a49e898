"""Gauge fields: files, generation, and all that is measured on the links alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _values as values
from . import files
from ._arrays import Operand
from ._library import library
from ._sites import OnSites
from .errors import Error
from .fields import Field, axis_number
from .flow import Flow, run_flow
from .lattice import Lattice, Random
from .spectrum import Eigenpairs, find_eigenpairs


@dataclass(frozen=True)
class Topology:
    """From the clover leaves: the energy as a mean over sites, and the charge as a sum."""

    energy: float
    spatial_energy: float
    temporal_energy: float
    charge: float


@dataclass(frozen=True)
class Fixing:
    """How a gauge was fixed. `g` is the transformation, for `Field.transform`."""

    link_trace: float
    theta: float
    iterations: int
    g: Field


def random_transformation(lattice: Lattice, random: Random | None = None) -> Field:
    """A matrix of SU(N) at each site, drawn from the Haar measure."""
    g = Field(lattice, lattice.colours**2)
    lattice.call("transformation_haar", g, lattice.draws(random))
    return g


class Gauge(OnSites):
    """The links, 1 at first. Arrays are [t][z][y][x][direction x y z t][row][column].

    Wherever a `lattice` is asked for, its shape (x, y, z, t) and a Lattice's options make a new
    one. Methods named by a verb change the links; `smeared` and `flow` work on a copy.
    """

    _c_name = "gauge"
    _strides = ("direction", "row", "colour")
    file: files.FileInfo | None = None

    def __init__(self, lattice: Lattice | Sequence[int], **options: Any) -> None:
        if isinstance(lattice, Lattice) and options:
            raise TypeError(f"{next(iter(options))} is for a new lattice, but one is given")
        own = lattice if isinstance(lattice, Lattice) else Lattice(lattice, **options)
        self.site_shape = 4, own.colours, own.colours
        self._create(own, "gauge")

    @staticmethod
    def from_array(array: Any, lattice: Lattice | None = None, **options: Any) -> Gauge:
        """A copy of the links. On many ranks, give the lattice and this rank's block."""
        given = Operand(array, "links")
        if given.shape[4:] not in ((4, 3, 3), (4, 2, 2)):
            raise ValueError(f"links has shape {given.shape}, not (T, Z, Y, X, 4, N, N)")
        if lattice is None and options.get("comm") is not None:
            raise ValueError("on many ranks, make the Lattice first, and give array[lattice.block]")
        if lattice is None:
            options = {"colours": given.shape[-1], "device": given.device} | options
        links = Gauge(lattice or given.shape[3::-1], **options)
        links._move("import", given)
        return links

    @staticmethod
    def read(
        path: values.Path,
        lattice: Lattice | Sequence[int] | None = None,
        *,
        format: str = "auto",
        ignore_checksum: bool = False,
        remove_boundary_signs: bool = False,
        **options: Any,
    ) -> Gauge:
        """Reads and verifies a file; `file` then describes it. A new lattice gets the boundary in
        time that the file states, or that zero links show."""
        own = lattice if isinstance(lattice, Lattice) else None
        ends = own.time_boundary if own else options
        params = files.read_params(
            own.comm if own else options.get("comm"),
            lattice=own.shape if own else lattice,
            colours=own.colours if own else options.get("colours"),
            format=format,
            ignore_checksum=ignore_checksum,
            remove_boundary_signs=remove_boundary_signs,
            **{name: ends.get(name) for name in ("phi", "phi_prime", "cg")},
        )
        info = files.read_header(path, params)
        stated = files.stated_boundary(path, info) or {}
        usual = {"boundary" if key == "kind" else key: value for key, value in stated.items()}
        for name in ("boundary", "phi", "phi_prime"):
            given = ends.get("kind" if own and name == "boundary" else name)
            if given is not None and name in usual and not np.array_equal(given, usual[name]):
                raise ValueError(f"{path} was made with {name} {usual[name]}, not {given}")
        # A given cf or cg holds at both ends.
        usual = {key: value for key, value in usual.items() if key[:2] not in options}
        usual["colours"] = info.colours
        links = Gauge(own or tuple(info.lattice), **(options if own else usual | options))
        links.lattice.call("gauge_read", links, values.text(path, "path"), params, info)
        links.file = values.record(files.FileInfo, info)
        if links.file.boundary == "periodic" or links.lattice.time_boundary["kind"] != "periodic":
            return links
        if links.file.boundary != "open" or own or "boundary" in options:
            message = f"{path} has {links.file.boundary} boundaries in time; give that boundary"
            raise Error(message, library().c.QCU_ERROR_MISMATCH)
        links.close()
        return Gauge.read(
            path,
            lattice,
            format=format,
            ignore_checksum=ignore_checksum,
            remove_boundary_signs=remove_boundary_signs,
            boundary="open",
            **options,
        )

    def write(self, path: values.Path, *, note: str | None = None, **options: Any) -> None:
        """The file appears whole or not at all, in the format of its extension or else as NERSC.
        Options are the members of qcu_write_params, such as `overwrite`, `format` and `precision`.
        Without a `note`, one states any boundary in time."""
        api, name = library(), values.text(path, "path")
        params, words = files.write_params(note, **options)
        form = values.choice_name(params.format or api.c.qcu_format_of_path(name), "qcu_format")
        bounded = self.lattice.time_boundary["kind"] != "periodic"
        if note is None and bounded and form in ("auto", "nersc", "ildg"):
            params.note = words = api.ffi.new("char[]", api.c.QCU_NOTE_SIZE)
            self.lattice.run(api.c.qcu_python_state_boundary, words)
        self.lattice.call("gauge_write", self, name, params)

    @staticmethod
    def hot(
        lattice: Lattice | Sequence[int], random: Random | None = None, **options: Any
    ) -> Gauge:
        """Links drawn from the Haar measure."""
        links = Gauge(lattice, **options)
        links.lattice.call("gauge_haar", links, links.lattice.draws(random))
        return links

    @staticmethod
    def gaussian(
        lattice: Lattice | Sequence[int], sigma: float, random: Random | None = None, **options: Any
    ) -> Gauge:
        """exp(i sigma w_a T_a), with normal w_a."""
        links = Gauge(lattice, **options)
        draws = links.lattice.draws(random)
        links.lattice.call("gauge_gaussian", links, values.real(sigma, "sigma"), draws)
        return links

    @staticmethod
    def quenched(
        lattice: Lattice | Sequence[int],
        beta: float,
        sweeps: int = 60,
        random: Random | None = None,
        **options: Any,
    ) -> Gauge:
        """A heat bath from a hot start: the field of `qcu-gauge generate` with the same seed."""
        links = Gauge.hot(lattice, random, **options)
        links.heat_bath(beta, sweeps, random=random)
        return links

    def heat_bath(
        self, beta: float, sweeps: int = 1, over_relaxations: int = 4, random: Random | None = None
    ) -> None:
        """Sweeps of Wilson's action, each followed by over-relaxation."""
        step = values.real(beta, "beta"), 1, values.whole(over_relaxations, "over_relaxations")
        with self.lattice.progress("heat bath", values.whole(sweeps, "sweeps", 0)) as progress:
            for done in range(int(sweeps)):
                self.lattice.call("gauge_heat_bath", self, *step, self.lattice.draws(random))
                progress.reach(done + 1)

    def copy(self) -> Gauge:
        new = Gauge(self.lattice)
        new.assign(self)
        return new

    def assign(self, other: Gauge) -> None:
        """Takes the links of another field on this lattice. Operators follow."""
        self.lattice.call("gauge_copy", other, self)
        self.file = other.file

    def reunitarise(self) -> None:
        """Projects links that are near SU(N) onto it."""
        self.lattice.call("gauge_reunitarise", self)

    def plaquette(self, planes: str = "mean") -> float:
        """Re tr / N, as the "mean" over all planes, or over the "spatial" or "temporal" ones."""
        found = self.lattice.measure("qcu_plaquettes", "plaquette", self)
        if planes not in found:
            raise ValueError(f"planes is {planes!r}, but must be one of {', '.join(found)}")
        return float(found[planes])

    def link_trace(self) -> float:
        return float(self.lattice.measure("double", "link_trace", self))

    def deviation(self) -> float:
        """The root mean square distance of the links from SU(N)."""
        return float(self.lattice.measure("double", "link_deviation", self))

    def polyakov_loop(self, axis: str = "t") -> complex:
        loop = self.lattice.measure("qcu_complex_f64", "polyakov_loop", self, axis_number(axis))
        return complex(loop)

    def polyakov_correlator(self, max_r: int) -> NDArray[np.float64]:
        """At distances from 0 to max_r."""
        found = np.empty(values.whole(max_r, "max_r", 0, 2**16) + 1)
        self.lattice.call("polyakov_correlator", self, len(found) - 1, values.pointer(found))
        return found

    def wilson_loops(self, max_r: int, max_t: int) -> NDArray[np.float64]:
        """[r - 1][t - 1]"""
        shape = values.whole(max_r, "max_r", 1, 2**12), values.whole(max_t, "max_t", 1, 2**12)
        loops = np.empty(shape)
        self.lattice.call("wilson_loops", self, *shape, values.pointer(loops))
        return loops

    def topology(self, *, improved: bool = False) -> Topology:
        """On the links as they are. `flow` has it along the flow, and by slices."""
        ffi, leaves = library().ffi, values.flag(improved, "improved")
        total = ffi.new("qcu_topology *")
        self.lattice.call("measure_topology", self, leaves, total, ffi.NULL)
        return values.record(Topology, total.improved if leaves else total.plain)

    def flow(
        self,
        until: float | str | None = None,
        *,
        steps: int | None = None,
        action: str | float = "wilson",
        step: float | None = None,
        tolerance: float | None = None,
        reference: float = 0.3,
    ) -> Flow:
        """The gradient flow up to a time, "t0", "w0" or by default both; or for a number of
        `steps`. `step` fixes the step, which otherwise adapts to `tolerance`."""
        weight = values.rectangle_weight(action)
        state = values.struct("qcu_gradient_flow", c1=weight, step=step, tolerance=tolerance)
        if step is not None and tolerance is not None:
            raise ValueError("give step or tolerance, not both")
        return run_flow(self.copy(), state, until, steps, values.fraction(reference, "reference"))

    def smeared(
        self, kind: str, weight: float | Sequence[float], steps: int = 1, *, spatial: bool = False
    ) -> Gauge:
        """New links after steps of "stout" with rho, "ape" with the staples' weight, or "hyp" with
        its three alphas. With `spatial` the time links take no part, and HYP has two."""
        weights: dict[str, Any] = {"weight": weight}
        if kind == "hyp":
            alphas = values.sequence(weight, "weight", 3 - values.flag(spatial, "spatial"))
            weights = {"alpha": [*alphas, 0][:3]}
        how = values.struct("qcu_link_smearing", kind=kind, steps=steps, spatial=spatial, **weights)
        new = Gauge(self.lattice)
        self.lattice.call("smear_links", self, how, new)
        new.file = self.file
        return new

    def fix(self, condition: str = "landau", **options: Any) -> Fixing:
        """To "landau" or "coulomb" gauge. Options: `tolerance`, `max_iterations`, `relaxation`."""
        params = values.struct("qcu_fixing_params", condition=condition, **options)
        g = Field(self.lattice, self.lattice.colours**2)
        with self.lattice.progress("gauge fixing"):
            found = self.lattice.measure("qcu_fixing_result", "gauge_fix", self, params, g)
        return Fixing(g=g, **found)

    def transform(self, g: Field, *, inverse: bool = False) -> None:
        """U_mu(x) = g(x) U_mu(x) g(x + mu)^+."""
        self.lattice.call("transform_gauge", g, values.flag(inverse, "inverse"), self)

    def laplacian_eigenpairs(self, count: int, **options: Any) -> Eigenpairs:
        """The lowest of minus the Laplacian on each time slice; values are [t][k]. Options are the
        members of qcu_eigen_params."""
        vectors = Field(self.lattice, self.lattice.colours, batch=values.count(count, "count"))
        shape = self.lattice.shape[3], vectors.columns
        return find_eigenpairs("laplacian_eigenpairs", (self,), vectors, shape, options)
