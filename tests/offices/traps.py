"""Things that go wrong in real mark sheets. Each spoils what is written down, and would give a wrong result unseen."""

from dataclasses import replace

from tests.offices.exam import Rating

TRAPS = {}


def trap(spoil):
    TRAPS[spoil.__name__] = spoil
    return spoil


def _marked(exam, station=None):
    return [rating for rating in exam.ratings if rating.marks and station in (None, rating.station)]


def _absent_written_as(exam, mark):
    rating = exam.rng.choice(_marked(exam))
    rating.marks, rating.grade, items = None, None, exam.items[rating.station]
    exam.spoil_rating = lambda each: replace(each, marks=[mark] * len(items)) if each is rating else each


@trap
def zeros_for_an_absence(exam):
    _absent_written_as(exam, 0)


@trap
def a_code_for_an_absence(exam):
    _absent_written_as(exam, exam.rng.choice([9, 99, 999]))


def _resit(exam, **extra):
    for name in sorted(
        exam.candidates, key=lambda name: sum(exam.total(r) for r in exam.ratings if r.candidate == name)
    )[:3]:
        for station in exam.stations:
            marks = [item.top for item in exam.items[station]]
            exam.extra_rows.append(Rating(name, station, "Dr Resit", marks, 3, extra))


@trap
def a_resit_with_its_attempt(exam):
    exam.spoil_rating = lambda rating: replace(rating, extra={"Sitting": 1})
    _resit(exam, Sitting=2)


@trap
def a_resit_with_nothing_to_show_it(exam):
    _resit(exam)


@trap
def another_candidates_number(exam):
    # With a row for each candidate, a number cannot be wrong at one station alone.
    if exam.plan.get("fewest_stations"):
        return
    mistyped = exam.rng.choice(rated := _marked(exam, exam.stations[0]))
    other = exam.rng.choice([rating for rating in rated if exam.total(rating) != exam.total(mistyped)])
    exam.spoil_rating = lambda each: replace(each, candidate=other.candidate) if each is mistyped else each


@trap
def a_candidate_who_is_the_mean(exam):
    for station in exam.stations:
        columns = zip(*(rating.marks for rating in _marked(exam, station)), strict=True)
        means = [round(sum(column) / len(column), 3) for column in columns]
        exam.extra_rows.append(Rating("999999", station, "Dr Reid", means, 2))
    exam.plan["mark"] = "{n}"


def _one_more_column(exam, heading, cell):
    exam.spoil_rating = lambda rating: replace(rating, extra={heading: cell(rating) if rating.marks else ""})


@trap
def a_subtotal_with_a_plain_name(exam):
    top = sum(item.top * item.weight for item in exam.items[exam.stations[0]][:2])
    exam.items = dict.fromkeys(exam.stations, exam.items[exam.stations[0]])
    exam.ratings = exam._ratings()
    _one_more_column(exam, f"Communication /{top}", lambda rating: exam.total(rating, slice(2)))


@trap
def the_grade_once_more(exam):
    _one_more_column(exam, "Impression /5", lambda rating: rating.grade)


@trap
def a_second_grade(exam):
    _one_more_column(exam, "Overall rating", lambda rating: exam.rng.randint(1, 5))


@trap
def numbers_that_are_not_marks(exam):
    _one_more_column(exam, "Zimmer", lambda rating: exam.rng.randint(1, 2))


@trap
def a_sheet_sent_twice(exam):
    def twice(sheets):
        name = next(iter(sheets))
        return sheets | {f"{name} (1)": sheets[name]}

    exam.spoil_sheets = twice


@trap
def marks_in_bare_words(exam):
    exam.plan["mark"] = "{word}"
