"""From nothing to a pion mass with its error, and the plot pion_mass.png."""

import qcu.analysis
import qcu.plot
from matplotlib.figure import Figure

import qcu

BETA, KAPPA, CSW = 6.0, 0.13, 1.769
FIELDS, SWEEPS_BETWEEN = 16, 10

# A quenched field on 8^3 x 16. It lives on the GPU, if there is one.
links = qcu.Gauge.quenched((8, 8, 8, 16), BETA, sweeps=60, seed=1)
print(links.lattice)

# The operator follows the links as they change.
quark = qcu.Clover(links, kappa=KAPPA, csw=CSW)
source = qcu.point((0, 0, 0, 0)).smeared(width=2, steps=10)

pions, plaquettes = [], []
for _ in range(FIELDS):
    links.heat_bath(BETA, SWEEPS_BETWEEN)
    plaquettes.append(links.plaquette())
    pions.append(quark.propagator(source).meson("pion").real)

# Errors account for the autocorrelation along the chain.
print("plaquette", qcu.analysis.observable(plaquettes, "quenched"))
pion = qcu.analysis.correlator(pions, "quenched", even=True)
print("fitted mass", qcu.analysis.fit_mass(pion, 5, 8))

figure = Figure()
qcu.plot.draw_masses(figure.subplots(), pion, "pion", plateau=(5, 8))
figure.savefig("pion_mass.png")
