"""Several columns that claim one role."""

from osce.exam.choices.settings import ColumnRole
from osce.exam.words import listed
from osce.sheets.layout.columns import Column
from osce.sheets.log import setting


def preferred(rivals: list[Column]) -> list[Column]:
    """Those that the settings name or else those that are not empty. The others lose their role."""
    best = [c for c in rivals if c.stated] or [c for c in rivals if c.values.kind != "empty"] or rivals[:1]
    for column in rivals:
        if column not in best:
            column.role = None
    return best


def ask_which(rivals: list[Column], role: ColumnRole) -> None:
    """The first is the likeliest."""
    noun = {"global": "global grade", "max": "maximum"}.get(role, role)
    answers = [
        setting(f"It is {chosen.heading}", columns={c.key: role if c is chosen else "ignore" for c in rivals})
        for chosen in rivals
    ]
    if role == "global" and len(rivals) == 2 and rivals[1].values.kind == "numbers":
        roles = {rivals[0].key: role, rivals[1].key: "marks"}
        answers.append(setting(f"It is {rivals[0].heading}, and {rivals[1].heading} is an item", columns=roles))
    why = f"Which column is the {noun}: {listed((c.heading for c in rivals), joint='or')}?"
    for column in rivals:
        column.ask(why, answers=tuple(answers))
