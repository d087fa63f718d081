"""What corrections and renamings add to the reading of the usual exam: `python -m benchmarks.corrections`."""

import timeit
from itertools import cycle

from xlsxwriter.utility import xl_col_to_name

from benchmarks.study import print_headings, print_row
from osce.exam.choices.settings import Settings
from osce.exam.ratings import RATING, Ratings
from osce.planning.simulate import Plan, simulate_exam
from osce.sheets import acceptance
from tests.support import upload

COUNTS = (250, 1000)
REPEATS = 3


def layouts():
    """Each table, with the headings of its columns of marks."""
    scores = simulate_exam(Plan(candidates=300, stations=16, items=20, raters=6, categories=3)).scores
    yield "a row for each mark", scores, ["score"]
    wide = scores.pivot(index=[*RATING, "max", "global"], columns="item", values="score").reset_index()
    items = scores["item"].unique().tolist()
    yield "a column for each item", wide, items
    # Each correction leaves its row's total wrong, which has to be excused.
    yield "the same, with totals", wide.assign(Total=wide[items].sum(axis=1)), items


def corrections(table, file, headings, count, action, bound):
    """Each is to another rating."""
    rows = table.drop_duplicates(RATING).sample(count, random_state=1)
    for row, heading in zip(rows.index, cycle(headings)):
        cell = {"file": file.name, "row": row + 2, "column": xl_col_to_name(table.columns.get_loc(heading))}
        ties = {"sha256": file.sha256, "candidate": table.at[row, "candidate"]} if bound else {}
        other_mark = "2" if table.at[row, heading] == 1 else "1"
        yield cell | ties | {"action": action, "value": other_mark, "reason": "Checked"}


def renames(table, count):
    """With fewer candidates than renamings, each is renamed again and again."""
    names = table["candidate"].unique().tolist()
    for n in range(count):
        names.append(f"{900_000 + n}")
        yield {"of": "candidate", "name": names[n], "to": names[-1]}


def seconds(file, **settings):
    chosen = Settings(**settings)
    assert isinstance(outcome := acceptance.check([file], chosen)[1], Ratings), outcome[0]
    return min(timeit.repeat(lambda: acceptance.check([file], chosen), number=1, repeat=REPEATS))


def main():
    print_headings("layout", "with none", "what", *(f"{count:,}, times as long" for count in COUNTS))
    for layout, table, headings in layouts():
        file = upload(table)
        plain = seconds(file)
        cases = {
            f"`{action}`{', tied to file and candidate' * bound}": [
                {"corrections": list(corrections(table, file, headings, count, action, bound))} for count in COUNTS
            ]
            for action in ("set", "absent", "omit_row")
            for bound in (False, True)
        } | {"renamings": [{"renames": list(renames(table, count))} for count in COUNTS]}
        for what, sizes in cases.items():
            print_row(layout, f"{plain:.2f} s", what, *(f"{seconds(file, **each) / plain:.1f}" for each in sizes))


if __name__ == "__main__":
    main()
