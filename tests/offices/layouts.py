"""The ways that an exam is laid out. Each gives sheets by name, as lists of rows."""

from dataclasses import dataclass

HEADINGS = {
    "candidate": ["candidate", "Student ID", "Exam number", "Matric number", "CANDIDATE NO.", "Candidate's number"],
    "station": ["station", "Station name", "OSCE Station", "Case"],
    "rater": ["rater", "Examiner", "Assessor name", "Marked by"],
    "global": ["global", "Global rating", "Overall grade", "Examiner's overall judgement", "Global Rating Scale"],
    "total": ["Total", "Total score", "Station total", "Summe"],
}
COMMENTS = ["", "", "Slow; but safe", "Good rapport", "Missed 2 steps", "Ran out of time, see notes", "No"]
LAYOUTS = {}


@dataclass
class Percent:
    """A number that a workbook stores as a fraction, and shows as a percentage."""

    value: float


def layout(**needs):
    def register(write):
        write.needs = needs
        LAYOUTS[write.__name__] = write
        return write

    return register


class Table:
    """Columns of cells, one cell for each rating."""

    def __init__(self, exam, ratings):
        self.exam, self.ratings, self.columns, self.maxima, self.weights = exam, ratings, [], {}, {}
        if not hasattr(exam, "headings"):
            exam.headings = {role: exam.rng.choice(names) for role, names in HEADINGS.items()}
            exam.distractions = exam.rng.sample(list(DISTRACTIONS), exam.plan["distractions"])

    def add(self, heading, cell, top=None, weight=None):
        cells = [cell(rating) if callable(cell) else cell for rating in self.ratings]
        if top and self.exam.plan["maximum"] == "row":
            self.maxima[len(self.columns)] = top
        elif top:
            heading = self.exam.plan["maximum"].format(heading, top)
        self.weights |= {len(self.columns): weight} if weight else {}
        self.columns.append([heading, *cells])
        return self

    def count(self, heading, start=1):
        self.columns.append([heading, *range(start, start + len(self.ratings))])
        return self

    def who(self, *roles):
        for role in roles:
            self.add(self.exam.headings[role], lambda rating, role=role: getattr(rating, role))
        return self

    def items(self, station, name="{}"):
        exam, items = self.exam, self.exam.items[station]
        half, summaries = len(items) // 2, exam.plan["summaries"]
        sections = {half - 1: ("A", slice(half)), len(items) - 1: ("B", slice(half, None))} if half > 1 else {}
        for n, item in enumerate(items):
            weight = item.weight if exam.plan["weights"] else None
            self.add(name.format(item.name), lambda rating, n=n: exam.marks(rating)[n], item.top, weight)
            if "subtotals" in summaries and n in sections:
                letter, part = sections[n]
                top = sum(each.top * each.weight for each in items[part])
                self.add(f"Section {letter} total", lambda rating, part=part: exam.total(rating, part), top)
        if "total" in summaries:
            self.add(exam.headings["total"], exam.total)
        if "percent" in summaries:
            self.add("%", lambda rating: round(100 * exam.total(rating) / exam.top(station), 1))
        if "mean" in summaries:
            self.add("Average", lambda rating: round(exam.total(rating) / len(items), 2))
        return self

    def grade(self, heading=None):
        return self.add(heading or self.exam.headings["global"], self.exam.grade)

    def distract(self, side):
        for name in self.exam.distractions[side::2]:
            self.add(name, lambda rating, name=name: DISTRACTIONS[name](self.exam, rating))
        for heading in dict.fromkeys(heading for rating in self.ratings for heading in rating.extra) if side else ():
            self.add(heading, lambda rating, heading=heading: rating.extra.get(heading, ""))
        return self

    def rows(self, maxima_label="Out of"):
        head, *body = (list(row) for row in zip(*self.columns, strict=True))
        stated = ((maxima_label, self.maxima), ("Weight", self.weights))
        extra = [[label, *(cells.get(n, "") for n in range(1, len(head)))] for label, cells in stated if cells]
        return [head, *extra, *body]


def _number(exam, rating):
    return exam.candidates.index(rating.candidate) if rating.candidate in exam.candidates else 0


def _name(exam, rating):
    return exam.names.get(rating.candidate, ("", ""))


DISTRACTIONS = {
    "Surname": lambda exam, rating: _name(exam, rating)[1],
    "Student name": lambda exam, rating: " ".join(_name(exam, rating)),
    "Year": lambda exam, rating: 4,
    "Day": lambda exam, rating: 1 + _number(exam, rating) // 10,
    "Session": lambda exam, rating: ["AM", "PM"][_number(exam, rating) % 2],
    "Group": lambda exam, rating: 1 + _number(exam, rating) % 3,
    "Room": lambda exam, rating: 11 + len(rating.rater),
    "Circuit": lambda exam, rating: ["Red", "Blue"][_number(exam, rating) % 2],
    "Attempt": lambda exam, rating: 1 + (_number(exam, rating) == 5),
    "Start time": lambda exam, rating: f"03/06/2026 09:{_number(exam, rating):02d}",
    "Duration (s)": lambda exam, rating: 400 + 37 * _number(exam, rating) % 90,
    "Comments": lambda exam, rating: COMMENTS[_number(exam, rating) * len(rating.station) % len(COMMENTS)],
    "Concern": lambda exam, rating: "Yes" if _number(exam, rating) == 7 else "No",
    "Checked by": lambda exam, rating: "JT",
    "Pass/Fail": lambda exam, rating: "" if rating.grade is None else "Pass" if rating.grade > 2 else "Fail",
}


def decorated(exam, rows, title="Year 4 finals"):
    """With a title above, and below it the mean of each column of numbers and a note."""
    if not exam.plan["decoration"]:
        return rows
    columns = list(zip(*rows[-len(exam.candidates) :], strict=False))
    numbers = [[cell for cell in column if type(cell) in (int, float)] for column in columns]
    means = [round(sum(cells) / len(cells), 2) if cells else "" for cells in numbers]
    return [[title], [], *rows, [], ["Mean", *means[1:]], ["Exported by the exam office"]]


@layout(mark="{n}", summaries=())
def a_row_for_each_mark(exam):
    table = Table(exam, exam.rows()).who("candidate").distract(0).who("station", "rater").grade().distract(1)
    head, *body = table.rows()
    rater, grade = (head.index(exam.headings[role]) for role in ("rater", "global"))
    rows = [[*head, "Item", "Mark", "Out of", *["Weight"] * exam.plan["weights"]]]
    for cells, rating in zip(body, table.ratings, strict=True):
        for item, mark in zip(exam.items[rating.station], exam.marks(rating), strict=True):
            own = list(cells)
            if item.by_patient:
                own[rater], own[grade] = f"Patient of {rating.rater}", ""
            rows.append([*own, item.name, mark, item.top, *[item.weight] * exam.plan["weights"]])
    return {"Marks": [["Finals", "June 2026"], [], *rows] if exam.plan["decoration"] else rows}


@layout()
def a_sheet_for_each_station(exam):
    def sheet(station):
        table = Table(exam, exam.rows(station)).who("candidate").distract(0).who("rater").items(station).grade()
        return decorated(exam, table.distract(1).rows())

    return {station: sheet(station) for station in exam.stations}


@layout(one_checklist=True)
def one_sheet_of_stations(exam):
    table = Table(exam, exam.rows()).who("candidate").distract(0).who("station", "rater").items(exam.stations[0])
    return {"Marks": table.grade().distract(1).rows()}


@layout(weights=False)
def station_totals(exam):
    def percent(rating):
        return 100 * exam.total(rating) / exam.top(rating.station)

    def marked(cell):
        return lambda rating: cell(rating) if rating.marks else exam.plan["absence"] or ""

    table = Table(exam, exam.rows()).who("candidate").distract(0).who("station", "rater")
    form = exam.rng.choice(["plain", "fraction", "percent cells", "percent heading"])
    if form == "plain":
        table.add("Total score", marked(exam.total)).add("Max", lambda rating: exam.top(rating.station))
        table.add("%", marked(lambda rating: round(percent(rating), 1))) if exam.plan["summaries"] else None
    elif form == "fraction":
        table.add("Score", marked(lambda rating: f"{exam.total(rating):g} / {exam.top(rating.station)}"))
    elif form == "percent cells":
        table.add("Score", marked(lambda rating: Percent(percent(rating))))
    else:
        table.add("Score (%)", marked(lambda rating: round(percent(rating), 8)))
    return {"Marks": table.grade().distract(1).rows()}


def _by_candidate(exam, station):
    """Side by side there is one row for each candidate, so there is no room for a second rating."""
    ratings = {rating.candidate: rating for rating in reversed(exam.rows(station))}
    blank = type(exam.ratings[0])
    return [
        ratings.get(name) or blank(name, station, "", None, None)
        for name in dict.fromkeys(r.candidate for r in exam.rows())
    ]


@layout(fewest_stations=2)
def stations_side_by_side(exam):
    table, band = Table(exam, _by_candidate(exam, exam.stations[0])).who("candidate").distract(0), {}
    for station in exam.stations:
        band[len(table.columns)], table.ratings = station, _by_candidate(exam, station)
        table.who("rater").items(station).grade()
    if exam.plan["summaries"]:
        band[len(table.columns)] = "Overall"
        table.add("Total", lambda first: sum(exam.total(r) for r in exam.rows() if r.candidate == first.candidate))
    return {"Marks": [[band.get(n, "") for n in range(len(table.columns))], *table.rows()]}


def _one_form_for_each_station(exam, table_of):
    sheets = {}
    for station in exam.stations:
        # Raters send their forms in any order.
        ratings = [rating for rating in exam.rows(station) if rating.marks]
        sheets[station] = table_of(Table(exam, exam.rng.sample(ratings, len(ratings))), station).rows()
    return sheets


_A_FORM = {"maximum": "{} /{}", "weights": False, "summaries": ()}


@layout(**_A_FORM)
def microsoft_forms(exam):
    def table_of(table, station):
        table.count("ID").add("Start time", "6/3/26 9:00:00").add("Completion time", "6/3/26 9:08:00")
        table.add("Email", lambda r: f"{len(r.rater)}@example.org").add("Name", lambda rating: rating.rater)
        return table.add("Last modified time", "").who("rater", "candidate").items(station).grade().distract(1)

    return _one_form_for_each_station(exam, table_of)


@layout(**_A_FORM)
def google_forms(exam):
    def table_of(table, station):
        table.add("Timestamp", "2026/06/03 9:00:00 am GMT+1").add("Username", lambda r: f"{len(r.rater)}@example.org")
        table.add("Please enter the student's ID number", lambda rating: rating.candidate).who("rater")
        return table.items(station, "Checklist [{}]").grade().distract(1)

    return _one_form_for_each_station(exam, table_of)


@layout(**_A_FORM, one_checklist=True)
def qualtrics(exam):
    table = Table(exam, [rating for rating in exam.rows() if rating.marks])
    table.add("Start Date", "2026-06-03 09:00:00").add("Response Type", 0).add("IP Address", "192.0.2.1")
    table.add("Progress", lambda r: 100 - 8 * (r.grade == 1)).add(
        "Duration (in seconds)", lambda r: 380 + int(7 * exam.total(r))
    )
    table.add("Finished", lambda r: int(r.grade != 1)).add("Response ID", lambda r: f"R_{r.candidate}{r.station[:3]}")
    table.add("Location Latitude", 53.48).add("Location Longitude", -2.24).add("Distribution Channel", "anonymous")
    system = len(table.columns)
    wording, *body = (
        table.who("candidate", "station", "rater").items(exam.stations[0], "Checklist - {}").grade().distract(1).rows()
    )
    tags = [text.replace(" ", "") if n < system else f"Q{n - system + 1}" for n, text in enumerate(wording)]
    return {"Marks": [tags, wording, [f'{{"ImportId":"QID{n}"}}' for n in range(len(tags))], *body]}


@layout(**_A_FORM, one_checklist=True)
def redcap(exam):
    table = Table(exam, exam.rows()).count("record_id").add("redcap_event_name", "osce_arm_1")
    table.add("redcap_survey_identifier", "").add("student_id", lambda rating: rating.candidate).who("station", "rater")
    table.items(exam.stations[0]).grade("global_rating").distract(1)
    return {"Marks": table.add("osce_checklist_complete", lambda rating: 2 if rating.marks else 0).rows()}


def _gradebook(exam, table, score, grade):
    for n, station in enumerate(exam.stations):
        table.ratings = _by_candidate(exam, station)
        table.add(score(station, n), lambda r: float(exam.total(r)) if r.marks else "-", exam.top(station))
        table.grade(grade(station, n))
    return table


def _course_total(exam):
    return lambda first: sum(exam.total(rating) for rating in exam.rows() if rating.candidate == first.candidate)


@layout(fewest_stations=2, maximum="{} /{}", weights=False)
def moodle(exam):
    table = Table(exam, _by_candidate(exam, exam.stations[0]))
    table.add("First name", lambda r: _name(exam, r)[0]).add("Last name", lambda r: _name(exam, r)[1])
    table.add("ID number", lambda r: r.candidate).add("Institution", "").add(
        "Email address", lambda r: f"{r.candidate}@example.org"
    )
    _gradebook(exam, table, lambda s, _: f"{s} score", lambda s, _: f"{s} global")
    for column in table.columns[5:]:
        column[0] = f"Assignment: {column[0]} (Real)"
    return {
        "Marks": table.add("Course total (Real)", _course_total(exam))
        .add("Last downloaded from this course", 1780000000)
        .rows()
    }


@layout(fewest_stations=2, maximum="row", weights=False)
def canvas(exam):
    table = Table(exam, _by_candidate(exam, exam.stations[0])).add("Student", lambda r: ", ".join(_name(exam, r)[::-1]))
    table.add("ID", lambda r: 5000 + 3 * _number(exam, r)).add("SIS User ID", lambda r: r.candidate)
    table.add("SIS Login ID", lambda r: f"u{r.candidate}").add("Section", "MBChB Year 4")
    _gradebook(exam, table, lambda s, n: f"{s} ({48211 + 2 * n})", lambda s, n: f"{s} global rating ({48212 + 2 * n})")
    table.add("Current Points", _course_total(exam), "(read only)").add(
        "Final Score", lambda r: 3.7 * exam.total(r), "(read only)"
    )
    rows = table.rows("    Points Possible")
    return {"Marks": [*rows, ["Student, Test", 9999, "", "", "MBChB Year 4"]]}


@layout(weights=False, maximum="{} /{}", grades="three words")
def examsys(exam):
    def sheet(station):
        table = Table(exam, exam.rows(station)).add("Title", "Mx").add("Surname", lambda r: _name(exam, r)[1])
        table.add("First Names", lambda r: _name(exam, r)[0]).add("Student ID", lambda r: r.candidate).add(
            "Course", "MED"
        )
        table.add("Total", lambda rating: exam.total(rating) if rating.marks else "", exam.top(station))
        table.add("Rating", lambda rating: exam.grade(rating) if rating.marks else "No Attendance")
        table.add(
            "Classification",
            lambda r: "" if not r.marks else "Pass" if 2 * exam.total(r) > exam.top(station) else "Fail",
        )
        table.add("Start Time", "03/06/2026 09:00").who("rater").distract(1)
        return [*table.rows(), [], ["Cohort Size", len(exam.candidates)]]

    return {station: sheet(station) for station in exam.stations}
