"""Says what this installation was built with."""

from . import build

print(build())
