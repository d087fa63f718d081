"""How a program runs and ends without waiting on Python's searches for cycles."""

import atexit
import gc


def collect_seldom() -> None:
    """Loading the program makes a million objects, as does a large result.

    Looking for cycles among them at Python's usual rate would take longer than making them.
    """
    gc.set_threshold(100_000)


def exit_quickly() -> None:
    """Skip Python's last search for cycles, which takes half a second once pandas and SciPy are loaded.

    Whatever is still in a cycle at the end is then not finalised, so files and connections must be closed explicitly.
    """
    atexit.register(gc.freeze)
