"""Where the folders that ship with the program are."""

from pathlib import Path
from typing import Literal


def shipped(name: Literal["stan", "templates", "migrations", "docs"]) -> Path:
    """A wheel has these folders inside the package; a checkout has them beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
