"""What an officer has said of a name in a series."""

from dataclasses import dataclass
from typing import Literal

from osce.exam.names import name_key

Of = Literal["station", "rater"]
Action = Literal["merge", "split", "keep_apart", "same_items", "other_items"]


@dataclass(frozen=True)
class Match:
    """What an officer said of one name in one exam. A later one replaces an earlier.

    `merge` and `split` have it go by `to` in the series, and a merge holds in other sittings with that name too.
    `keep_apart` says that it is not `to`. The rest say whether a station with other items is still the same task.
    """

    exam: int
    of: Of
    action: Action
    name: str
    to: str = ""

    @property
    def names_another(self) -> bool:
        """Whether `to` comes from another exam, which not every reader of this one can open."""
        return self.action in ("merge", "keep_apart")

    def __str__(self) -> str:
        other = f"“{self.to}”" if self.to else "one with another name"
        return (
            f"The {self.of} “{self.name}” "
            + {
                "merge": f"is the same as {other}.",
                "split": "goes by its own name again."
                if name_key(self.to) == name_key(self.name)
                else f"is a different one, called “{self.to}”.",
                "keep_apart": f"is not {other}.",
                "same_items": "is the same task as before, though its items differ.",
                "other_items": "is not the same task as before, since its items differ.",
            }[self.action]
        )
