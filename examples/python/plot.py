"""qcu-plot --no-errors, for a checkout: it needs only NumPy and matplotlib."""

import sys

from qcu.plot import main

if __name__ == "__main__":
    main(["--no-errors", *sys.argv[1:]])
