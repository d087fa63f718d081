"""How a program ends without a wait."""

import atexit
import gc


def exit_quickly() -> None:
    """Skip Python's last search for cycles, which takes half a second once pandas and SciPy are loaded.

    Whatever is still in a cycle at the end is then not finalised, so files and connections must be closed explicitly.
    """
    atexit.register(gc.freeze)
