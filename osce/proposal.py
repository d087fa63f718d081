"""Changes that are being tried out."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from osce.changes import Change
from osce.settings import Rule, Settings, Weighting

NO_REASON_YET = "to be given"


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: list[Change] = Field(default=[], max_length=100, description="Here a change need not have its own `reason`.")
    undo: list[int] = Field(default=[], description="Places in the settings' `changes`, from 0.")
    rule: Rule | None = Field(default=None, description="In place of the whole rule.")
    weighting: Weighting | None = None

    @model_validator(mode="before")
    @classmethod
    def _reasons_can_wait(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(added := fields.get("add"), list)):
            return fields
        return fields | {"add": [{"reason": NO_REASON_YET} | c if isinstance(c, dict) else c for c in added]}

    def applied_to(self, settings: Settings, reason: str = NO_REASON_YET) -> Settings:
        kept = [change for n, change in enumerate(settings.changes) if n not in self.undo]
        added = [c.model_copy(update={"reason": reason}) if c.reason == NO_REASON_YET else c for c in self.add]
        standard = settings.standard.model_copy(update={"weighting": self.weighting or settings.standard.weighting})
        return settings.model_copy(
            update={"changes": kept + added, "rule": self.rule or settings.rule, "standard": standard}
        )
