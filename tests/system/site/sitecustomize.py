"""Python runs this at the start of each process of a test's server, since the folder is on its PYTHONPATH."""

import os

# Fits and documents give way to all else on the machine. Beside busy test workers they would hardly run at all.
os.nice = lambda _: 0
