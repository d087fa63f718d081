"""What every part of a result has in common."""

from pydantic import BaseModel, ConfigDict


class Part(BaseModel):
    # What cannot be computed is null, so a NaN that gets this far is a fault.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
