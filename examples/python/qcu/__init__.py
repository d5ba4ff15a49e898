"""Lattice QCD on CUDA GPUs and CPUs.

    links = qcu.Gauge.read("conf.lime")
    quark = qcu.Clover(links, kappa=0.134, csw=1.769)
    pion = quark.propagator(qcu.point((0, 0, 0, 0))).meson("pion")

Lists of extents, sites and momenta are in the order x, y, z, t; arrays are [t][z][y][x].
`qcu.analysis` gives errors, and `python -m qcu` says whether there are CUDA and MPI.
"""

from ._library import Build, build, library
from ._progress import show_progress
from .dirac import Dirac
from .domain_wall import DomainWall, Slices
from .dynamics import (
    Dynamics,
    GaugeTerm,
    Level,
    Momenta,
    OwnTerm,
    PairTerm,
    RationalTerm,
    StoutLinks,
    Term,
    Trajectory,
)
from .errors import Error, NotConverged
from .fields import Field, Spinor
from .files import FileInfo, inspect
from .flow import Flow
from .gauge import Fixing, Gauge, Topology, random_transformation
from .hmc import HMC
from .lattice import Lattice, Random
from .propagator import Propagator, Source, gamma, gaussian, point, wall
from .quarks import Clover, TwistedMass, Wilson
from .solver import Solver
from .solving import Operator, Result
from .spectrum import Eigenpairs
from .staggered import HISQ, ColourVectors, Staggered, StaggeredPropagator
from .tensor import Tensor, einsum, einsum_slices

__all__ = [
    "HISQ",
    "HMC",
    "Build",
    "Clover",
    "ColourVectors",
    "Dirac",
    "DomainWall",
    "Dynamics",
    "Eigenpairs",
    "Error",
    "Field",
    "FileInfo",
    "Fixing",
    "Flow",
    "Gauge",
    "GaugeTerm",
    "Lattice",
    "Level",
    "Momenta",
    "NotConverged",
    "Operator",
    "OwnTerm",
    "PairTerm",
    "Propagator",
    "Random",
    "RationalTerm",
    "Result",
    "Slices",
    "Solver",
    "Source",
    "Spinor",
    "Staggered",
    "StaggeredPropagator",
    "StoutLinks",
    "Tensor",
    "Term",
    "Topology",
    "Trajectory",
    "TwistedMass",
    "Wilson",
    "build",
    "einsum",
    "einsum_slices",
    "gamma",
    "gaussian",
    "inspect",
    "library",
    "point",
    "random_transformation",
    "show_progress",
    "wall",
]
