"""Particular habits of real mark sheets, each of which could be misread in silence."""

import io
import zipfile

import pandas as pd
import pytest
from odf.table import TableCell, TableRow

from osce.exam.choices.settings import Settings
from osce.sheets import Upload, acceptance
from osce.sheets.cells import workbook as workbooks
from tests.offices.saving import edited, ods
from tests.support import analyse, codes, item_marks, problems, read, totals, upload, workbook


def scores(*tables, **settings):
    return read(*tables, **settings).scores.to_numpy().tolist()


def reading(*tables):
    return acceptance.check([upload(table) for table in tables], Settings())[0]


def test_a_number_shown_with_leading_zeros_keeps_them():
    file = edited(
        [["candidate", "score", "max"], [4217, 1, 2]], lambda sheet: setattr(sheet["A2"], "number_format", "000000")
    )
    assert read(file).candidates == ["004217"]


def test_names_merged_down_the_rows():
    rows = [["candidate", "item", "score", "max"], ["a", "Q1", 1, 2], [None, "Q2", 2, 2]]
    assert [row[0] for row in scores(edited(rows, lambda sheet: sheet.merge_cells("A2:A3")))] == ["a", "a"]


@pytest.mark.parametrize(
    "file",
    [
        edited([["candidate", "score", "max"], ["a", 1, 2], ["b", "=1+1", 2]], lambda _: None),
        ods(Sheet=[["candidate", "score", "max"], ["a", 1, 2], ["b", TableCell(formula="of:=1+1"), 2]]),
    ],
    ids=["xlsx", "ods"],
)
def test_a_formula_with_no_saved_value_is_refused(file):
    (problem,) = problems(file)
    assert (problem.sheet, problem.row, problem.column, problem.cell.column) == ("Sheet", 3, "score", "B")
    assert "no saved value" in problem.message


def test_a_formula_that_failed_is_no_blank():
    assert (
        "#DIV/0!" in problems(edited([["candidate", "score", "max"], ["a", "#DIV/0!", 2]], lambda _: None))[0].message
    )


def test_hidden_sheets_and_lists_of_other_people_are_set_aside():
    def add(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"
        listed = sheet.parent.create_sheet("Class list")
        listed.append(["Student ID", "Name"])
        listed.append([4217, "A Student"])

    file = edited([["candidate", "score", "max"], ["a", 1, 2]], add)
    assert [sheet.state for sheet in reading(file).sheets] == ["marks", "set aside", "set aside"]
    wanted = {
        "sheets": {"by_sheet": {"Sheet Copy": {"skip": False}}},
        "confirmed": ["two_stations: Sheet and Sheet Copy"],
    }
    assert len(read(file, **wanted).stations) == 2


def test_an_ods_cell_in_the_far_corner_is_refused():
    far = ods(Sheet=[["candidate"], TableRow(numberrowsrepeated=10**6), [TableCell(numbercolumnsrepeated=16000), 1]])
    assert [(problem.code, "limit" in problem.message) for problem in problems(far)] == [("too_large", True)]


def test_a_workbook_that_unpacks_hugely_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    buffer = io.BytesIO(workbook(Marks=[["candidate"]]).content)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/large", bytes(2**21))
    assert "unpacks" in problems(Upload("marks.xlsx", buffer.getvalue()))[0].message


def test_max_in_a_footer_is_no_maximum_and_beside_a_rater_is_a_candidate():
    marks = "candidate,rater,Q1 /4,Q2 /4\nAnn,R,1,2\nMax,R,3,1\nMean,,2,1.5\nMax,,3,2\n"
    assert [(row[0], row[5]) for row in scores(marks)] == [("Ann", 4), ("Ann", 4), ("Max", 4), ("Max", 4)]


def test_tables_stacked_under_titles():
    table = "Station: {}\ncandidate,score /10\na,{}\n\n"
    assert scores(table.format("Knee", 3) + table.format("Suturing", 7)) == [
        ["a", "Knee", "", "", 3, 10],
        ["a", "Suturing", "", "", 7, 10],
    ]


def test_a_second_table_with_other_headings_is_refused():
    assert problems("candidate,Q1 /2,Q2 /2\na,1,2\ncandidate,Q2 /2,Q1 /2\nb,2,0\n")[0].code == "second_table"


def test_raters_side_by_side():
    marks = ",Dr A,,Dr B,\ncandidate,Q1 /2,Q2 /2,Q1 /2,Q2 /2\na,0,1,2,2\n"
    assert [row[2:5] for row in scores(marks)] == [
        ["Dr A", "Q1", 0],
        ["Dr A", "Q2", 1],
        ["Dr B", "Q1", 2],
        ["Dr B", "Q2", 2],
    ]


def test_a_sheet_for_each_candidate():
    assert scores("Candidate: 007,Examiner: Dr A\nitem,score,max\nQ1,1,2\n") == [
        ["007", "Station 1", "Dr A", "Q1", 1, 2]
    ]


def test_a_totals_maximum_that_the_items_do_not_explain_is_asked_about():
    marks = "candidate,Q1,Q2,Total /{}\na,2,1,3\nb,1,2,3\n"
    assert {row[5] for row in scores(marks.format(4))} == {2}
    assert problems(marks.format(6))[0].code == "no_maximum"


@pytest.mark.parametrize(
    ("extra", "state"),
    [
        ("Schnitt = (style + content + pace) / 3", "asked"),
        ("Gesamt = style + content + pace", "idle"),
        ("Jahr = 2", "asked"),
    ],
)
def test_a_column_is_no_item_just_for_being_numeric(extra, state):
    marks = item_marks(items=3, raters=1).pivot(index="candidate", columns="item", values="score")
    table = marks.set_axis(["style", "content", "pace"], axis=1).eval(extra).round(1).reset_index()
    assert [column.state for column in reading(table).sheets[0].columns] == ["used"] * 4 + [state]


def test_the_language_of_the_essays_is_no_item(shared):
    items = read((shared / "writing" / "scores.csv").read_bytes()).scores["item"]
    assert set(items) == {"style", "org", "conv", "sent_form"}


def test_slips_are_pointed_out_and_neighbouring_names_are_not():
    marks = totals().replace({"R00": "Dr Sánchez", "R01": "Dr Lee", "R02": "Dr Lei", "S1": "History"})
    assert reading(marks).slips == []
    marks.loc[marks.index[marks["rater"] == "Dr Sánchez"][0], "rater"] = "Dr. Sanchez"
    marks.loc[5, "station"], marks.loc[112, "candidate"] = "Histroy", "0O32"
    assert [(slip.name, slip.like) for slip in reading(marks).slips] == [
        ("Histroy", "History"),
        ("Dr. Sanchez", "Dr Sánchez"),
    ]
    marks.loc[5, "station"] = "History"
    assert ("0O32", "0032") in [(slip.name, slip.like) for slip in reading(marks).slips]


def test_a_blank_item_is_settled_by_the_user_and_stays_a_gap_to_the_model():
    marks = "candidate,Q1 /2,Q2 /2,Q3 /4\na,2,,1\nb,1,1,1\n"
    assert [(blank.item, blank.place.place) for blank in reading(marks).blanks] == [("Q2", "marks.csv, C2")]
    results = [analyse(marks, standard={"blank_items": how}) for how in ("no_decision", "zero", "prorate")]
    assert [result.candidates[0].score for result in results] == [None, 37.5, 50]
    assert [result.counts.scores for result in results] == [5, 5, 5]
    assert "blank_items_settled" in codes(results[1])


def test_an_absence_clears_one_rating_wherever_its_marks_are():
    marks = pd.concat([item_marks(raters=1), item_marks(raters=1).assign(station="Knee")])
    absent = {"file": "marks.csv", "row": 3, "column": "E", "action": "absent", "reason": "Ill"}
    assert scores(marks, corrections=[absent]) == scores(marks.iloc[4:])
    assert problems(marks, corrections=[absent | {"row": 999}])[0].code == "bad_correction"


def marks_of(text, **settings):
    """Written on one line, with | between rows."""
    return [
        " ".join(filter(None, row[:4])) + f" {row[4]:g}/{row[5]:g}"
        for row in scores(text.replace("|", "\n"), **settings)
    ]


MEANINGS = {
    "Candidate,Station,Item,Score,Max|M,N,Weight,1,2|N,N,Weight,2,2": ["M N Weight 1/2", "N N Weight 2/2"],
    "Candidate,Score /9|Min,4|Ann,6|Mean,5|SD,1|Min,4": ["Ann Station 1 6/9", "Min Station 1 4/9"],
    "Candidate,1. Greets,2. Washes,3. Global rating|Out of,2,2,5|1,1,2,Pass": [
        "1 Station 1 1. Greets 1/2",
        "1 Station 1 2. Washes 2/2",
    ],
    "Candidate,S1,S1 GRS,S2,s2 grade|Out of,20,,30,|1,12,Pass,13,Good": ["1 S1 12/20", "1 s2 13/30"],
    "Candidate,Q1 /2,Q1 comment,Q2 /2|1,1,slow,2": ["1 Station 1 Q1 1/2", "1 Station 1 Q2 2/2"],
    "Candidate,Score /20|1,12|Pass mark,11|Class average,12|Std. Deviation,0|N,1": ["1 Station 1 12/20"],
    "Candidate,Name,Score|,Points possible,20|1,Ann,12|,Mean,12": ["1 Station 1 12/20"],
    "Candidate,Station 1,Station 2,Total|Out of,20,30,50|1,11,21,32": ["1 Station 1 11/20", "1 Station 2 21/30"],
    "Candidate,Examiner 1 /20,Examiner 2 /20|1,12,13": ["1 Station 1 Examiner 1 12/20", "1 Station 1 Examiner 2 13/20"],
    ",Station 1,,Station 2,|Candidate,a,b,c,d|Out of,2,2,2,2|1,0,1,2,1": [
        "1 Station 1 a 0/2",
        "1 Station 1 b 1/2",
        "1 Station 2 c 2/2",
        "1 Station 2 d 1/2",
    ],
    ",Knee,Neck|,Dr A,Dr B|Candidate,Score /20,Score /20|1,12,13": ["1 Knee Dr A 12/20", "1 Neck Dr B 13/20"],
    ",Knee,Neck,Overall result|Out of,20,30,50|Candidate,Score,Score,Score|1,12,13,25": [
        "1 Knee 12/20",
        "1 Neck 13/30",
    ],
    "ID,A score /9,A rater,B score /9,B rater,C score /5|1,1,x,2,y,3": ["1 A x 1/9", "1 B y 2/9", "1 C 3/5"],
    "Candidate,Score /5|Station: A|1,1|Station: B|1,2": ["1 A 1/5", "1 B 2/5"],
    "Station 1 - Knee|Examiner: Dr X|ID,Score /5|1,1|Station 2 - Neck|ID,Score /5|1,2": [
        "1 Station 1 - Knee Dr X 1/5",
        "1 Station 2 - Neck 2/5",
    ],
    "Candidate,Station,Score,Max|1,A,12,20|1,Total,12,20": ["1 A 12/20"],
    "Candidate,Item,Score,Max|1,a,1,2|1,b,2,2|1,Subtotal,3,4": ["1 Station 1 a 1/2", "1 Station 1 b 2/2"],
    "Station:,Knee,Examiner:,Dr A,ID:,77|Candidate,Score /5|1,3": ["1 Knee Dr A 3/5"],
    "Candidate,Q1,Q2|,/2,/3|1,1,2": ["1 Station 1 Q1 1/2", "1 Station 1 Q2 2/3"],
    "Candidate,Q1 Pain 7/10,Q2 BP 120/80|,Asks,Measures|1,1,2": [
        "1 Station 1 Q1 Pain 7/10 1/2",
        "1 Station 1 Q2 BP 120/80 2/2",
    ],
    "Candidate,Year,Intro,Consent,Total|Out of,,2,2,4|1,3,1,2,3": ["1 Station 1 Consent 2/2", "1 Station 1 Intro 1/2"],
    "Candidate,Q1a,Q1b,Q1 total,Q2a|1,1,2,3,1": ["1 Station 1 Q1a 1/2", "1 Station 1 Q1b 2/2", "1 Station 1 Q2a 1/2"],
    "Candidate,Q1,Q1 max,Q2,Q2 max|1,1,2,3,4": ["1 Station 1 Q1 1/2", "1 Station 1 Q2 3/4"],
    "Candidate,Q1 /2,Q2 /3 (x2)|1,1,2": ["1 Station 1 Q1 1/2", "1 Station 1 Q2 4/6"],
    "Candidate,Q1 /2,Q2 /2,Total|1,1,2,3|2,0,0,ABS": ["1 Station 1 Q1 1/2", "1 Station 1 Q2 2/2"],
    "Candidate,Q1 /2,Q2 /1|1,TRUE,FALSE": ["1 Station 1 Q1 2/2", "1 Station 1 Q2 0/1"],
    "Candidate,Score,Max|1,40%,20": ["1 Station 1 8/20"],
    "Candidate,Q1 /2,Q2 /2|1,2 = Done,Partly done (1)": ["1 Station 1 Q1 2/2", "1 Station 1 Q2 1/2"],
}
DOUBTS = {
    "Candidate,Score /20|1,12|2,14|Mittelwert,13": "row_in_doubt",
    "Candidate,Intro,Consent,Exam,Total|1,1,2,1,3|2,2,2,2,4": "wrong_total",
    ",,Knee,,,Neck,|Candidate,Q1,Q2,Q3,Q1,Q2,Q3|1,1,1,1,2,2,2": "column_in_doubt",
    ",Talk,,Look,,|Candidate,Q1 /2,Q2 /2,Q1 /2,Q2 /2,Global|1,1,1,2,2,Pass": "column_in_doubt",
    "Station: A|Out of,20|Candidate,Score|1,12|Station: B|Out of,30|Candidate,Score|1,14": "maxima_differ",
    "ID,Candidate name,Score /5|1,Ann,1|2,Bob,2|3,Ann,2": "repeats_in_doubt",
    "Item,Points,001,002|Q1,2,1,2|Q2,2,2,1": "column_in_doubt",
    "Candidate,Q1,Q2,Total|1,1,2,3|2,0,1,ABS": "absent_but_marked",
    "Candidate,Q1 /2,Q2 /2,Q3 /2|1,1,2,|2,2,1,": "empty_item",
    "Candidate,Score /10|1,4 / 20": "maxima_differ",
    "Candidate,Score|1,40%|2,0.7|3,55%": "percent_among_marks",
    "Candidate,Score /10|1,4|2,01-Feb|3,5": "not_a_number",
    "Candidate,Q1,Q2,Total|Out of,2,2,5|1,1,2,3": "wrong_total",
}


@pytest.mark.parametrize("sheet", MEANINGS)
def test_a_sheet_is_read_as_it_is_meant(sheet):
    assert marks_of(sheet) == MEANINGS[sheet]


@pytest.mark.parametrize("sheet", DOUBTS)
def test_a_sheet_that_could_be_misread_is_not_read(sheet):
    assert problems(sheet.replace("|", "\n"))[0].code == DOUBTS[sheet]


def test_rows_and_named_stations_can_be_mapped():
    mapping = {
        "rows": {"Maximal": "max", "Mittel": "ignore"},
        "columns": dict.fromkeys(["Knie", "Hals"], "station_score"),
    }
    assert marks_of("ID,Knie,Hals|Maximal,9,8|1,3,4|Mittel,3,4", sheets=mapping) == ["1 Hals 4/8", "1 Knie 3/9"]


def test_a_summary_sheet_is_no_station():
    station = [["ID", "Score /5"], ["1", 3]]
    assert read(
        workbook(Knee=station, Neck=station, Summary=[["ID", "Knee", "Neck", "Total"], ["1", 3, 3, 6]])
    ).stations == ["Knee", "Neck"]


def test_one_items_maximum_can_be_set_and_the_rest_still_assumed():
    assert marks_of("ID,Q1,Q2|1,1,2", sheets={"maxima": {"Station 1 / Q1": 3}}) == [
        "1 Station 1 Q1 1/3",
        "1 Station 1 Q2 2/2",
    ]


def test_two_circuits_files_with_one_name():
    ratings = read("ID,Score /5\n1,3\n", "ID,Score /5\n2,4\n")
    assert (ratings.stations, list(ratings.cells["file"])) == (["marks"], ["marks.csv", "2/marks.csv"])
