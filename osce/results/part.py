"""What every part of a result has in common."""

import math

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    # What cannot be computed is null, so a NaN that gets this far is a fault.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def known(value: float) -> float | None:
    """A figure as a result holds it: null, where it could not be computed."""
    return None if math.isnan(value) else value
