"""What an officer has said of a name in a series."""

from dataclasses import dataclass
from typing import Literal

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

    def __str__(self) -> str:
        return (
            f"The {self.of} “{self.name}” "
            + {
                "merge": f"is the same as “{self.to}”.",
                "split": "goes by its own name again."
                if self.to == self.name
                else f"is a different one, called “{self.to}”.",
                "keep_apart": f"is not “{self.to}”.",
                "same_items": "is the same task as before, though its items differ.",
                "other_items": "is not the same task as before, since its items differ.",
            }[self.action]
        )
