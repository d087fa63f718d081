"""Reading the specifications of Linacre's Facets. Each is written here, after the forms that its manual gives."""

import re
import time

import pytest

from osce.exam.choices.settings import Settings
from osce.sheets import read_upload
from tests.support import ROOT, problems, read, upload, workbook

LABELS = """Labels=
1,Examinees
1=Ann
2=Bo
*
2,Judges
7=Dr X
*
3,Items
1=Q1
2=Q2
3=Q3
*
"""
DATA = "1,7,1-3,4,0,2\n2,7,1-3,1,,3\n"
MARKS = [("Ann", "Q1", 4, 4), ("Ann", "Q2", 0, 4), ("Ann", "Q3", 2, 4), ("Bo", "Q1", 1, 4), ("Bo", "Q3", 3, 4)]


def spec(data=DATA, head="", models="?,?,?,R4", labels=LABELS, facets=3):
    return upload(f"Facets={facets}\n{head}\nModels={models}\n{labels}Data={data and chr(10)}{data}", "spec.txt")


def naming(file, **parts):
    return upload(spec("", **parts).content + file.encode(), "spec.txt")


def marks(*files, **settings):
    return list(
        read(*files, **settings).scores[["candidate", "item", "score", "max"]].itertuples(index=False, name=None)
    )


def more(facet):
    return LABELS + facet + "\n*\n"


SAME = {
    "plain": [spec()],
    "short keywords": [
        upload(
            ";; ours\nTITEL = a, b\nfac = 3 ; three\nnoncentered=1\nPt-biserial=Y\nARR=mN\nT4max=9\n"
            f"mo = ?B, #B, ?, r4k\n?,?,?,D\n*\n{LABELS.replace('Labels', 'la')}da =\n{DATA}\x1a".replace("\n", "\r\n"),
            "spec.txt",
        )
    ],
    "utf-16": [upload(spec().content.decode().encode("utf-16"), "spec.txt")],
    "commas for equals signs": [upload(spec().content.replace(b"=", b",").replace(b"\n", b",,\n"), "spec.csv")],
    "tabs": [spec("1\t7\t1-3a\t4\t0\t2\n2\t7\t1_3\t1\t\t3\t\t\n")],
    "tabs that line up": [spec("\t1,\t7,\t1-3,\t4,0,2\n2 , 7 , 1-3 ,\t1,\t,\t3\n")],
    "blanks": [spec("1 7 1-3  4 0 2 ; Ann\n\n; Bo\n2 7 1-3 1 . 3\n")],
    "one to a line": [spec("2,7,3,3\nR1,1,7,1,4\n1,7,2-3,0,2\n2,7,1-2,1\n")],
    "missing codes": [spec(DATA.replace(",,", ",9,"), "Missing = ^, 9")],
    "entered": [spec("1-3,55,7,1,4,0,2\n1-3,56,7,2,1,,3", "Entered in data = 3,0,2,1", "1-3,7,?,R4", facets=4)],
    "dvalues": [spec("1,4,0,2\n2,1,,3", "Dvalues=\n2,7\n3,1-3\n*")],
    "line numbers": [naming("d.txt", head="Dvalue=1,$Line"), upload("7,1-3,4,0,2\n7,1-3,1,,3", "d.txt")],
    "labels in the data": [spec('ann,"Dr X",1-3,4,0,2\nBo,7,1-3,1,,3', "Delements=1L,2LN")],
    "recoded": [
        spec(
            "1,7,1-3,A,f,15\n2,7,1-3,1,99,3",
            "Rating (or partial credit) scale = Mine,R4,General\n4=top,,,A\n0=,,,E+F\n2=,,,10-19\n-1=gone,,,99\n*",
            "?,?,?,mine",
        )
    ],
    "targets and anchors": [
        spec(
            DATA.replace("2,7", "9,7"),
            labels=LABELS.replace("2=Bo", "1-2\n2=Bo,-1.5,3\n9=,,,,2").replace("es\n", "es,A\n"),
        )
    ],
    "several files": [
        naming('C:\\marks\\One.txt + "two b.dat"'),
        upload(DATA[:14], "one.txt"),
        upload(DATA[14:], "two b.dat"),
    ],
    "included files": [
        spec("%d.txt", labels="Labels=names.txt\n"),
        upload(DATA, "d.txt"),
        upload(LABELS.removeprefix("Labels="), "names.txt"),
    ],
    "workbook": [
        naming("marks.xlsx"),
        workbook(Data=[["; who", "by"], [1, 7, "1-3a", 4, 0, 2], [2, 7, "1-3a", 1, "", 3, "; late"]]),
    ],
    "a dummy from the labels": [
        spec(head="Dvalues=4,1,1,1", models="?,?,?,?,R4", labels=more("4,Initial,D\n1=A\n2=B"), facets=4)
    ],
    "a group of items": [
        spec(
            head="Dvalues=4,3,$GROUP",
            models="?,?,?,2,R4\n?,?,?,1,B4",
            labels=more("4,Kind\n1-2").replace("3=Q3", "3=Q3\n1-2=,,1\n3=,,2"),
            facets=4,
        )
    ],
}


@pytest.mark.parametrize("files", SAME.values(), ids=SAME)
def test_each_way_of_writing_gives_the_same_marks(files):
    ratings = read(*files)
    assert ratings.scores.to_numpy().tolist() == [[c, "Station 1", "Dr X", *rest] for c, *rest in MARKS]


REFUSED = [
    (spec(head="Rekey=1"), "not_supported", 2, "Rekey="),
    (spec(head="D=1"), "bad_specification", 2, "several keywords"),
    (spec(models="?,?,?,P"), "not_supported", 3, "Poisson"),
    (spec(models="?,-?,?,R4"), "not_supported", 3, "paired comparison"),
    (spec(models="?,?,R4"), "bad_specification", 3, "3 facets"),
    (spec(models="?,?,?,Likert"), "bad_specification", 3, "Likert"),
    (spec(models="?,?,?,R4,-1"), "bad_specification", 3, "not a weight"),
    (spec(head="Entered=1,2,2"), "not_supported", 2, "facet 2 twice"),
    (spec(head="Facets=4"), "bad_specification", 2, "row 1"),
    (spec(head="Delements=1LS3E5"), "not_supported", 2, "1LS3E5"),
    (spec("7,1,1", "Dvalues=1,$Line"), "not_supported", 2, "$Line"),
    (spec(head="Rating scale=S,R4\n1=a,,,2,3"), "not_supported", 3, "Reordering"),
    (spec(head="Rating scale=S,R4\n1=a,,,5-7\n2=b,,,7"), "bad_specification", 4, "two categories"),
    (spec(labels=LABELS.replace("*\n3,Items", "3,Items")), "bad_specification", 1, "no list for facet 3"),
    (spec(labels=LABELS.replace("Ann", "Lee, Ann")), "bad_specification", 6, "quotation marks"),
    (spec(labels=LABELS.replace("Ann", "Ann,,,0.5")), "not_supported", 6, "weight on an element of Examinees"),
    (spec(labels=LABELS.replace("1=Ann", "1-2000000000")), "too_large", 6, "1-2000000000"),
    (spec("R3,1,7,1,4"), "not_supported", 18, "replication “R3”"),
    (spec("#2 1 7 1 4", "Replication=#"), "not_supported", 18, "replication “#2”"),
    (spec("1,7,1-99999999,4"), "too_large", 18, "99,999,999"),
    (spec("1,7,1-9999,4\n" * 2000), "too_large", 551, "more cells"),
    (spec(DATA + "1,7,1-2,4,4,4"), "bad_data", 20, "3 observations"),
    (spec("1-2,7,1-2,4,4"), "bad_data", 18, "one facet"),
    (spec("1,7,03-Jan,4,4,4"), "bad_data", 18, "1-5a"),
    (spec("1;7;1;4"), "bad_data", 18, "starts a comment"),
    (spec("1,7,1-3,4,5,0"), "over_maximum", 18, "5 is above"),
    (naming("marks.sav"), "not_supported", 17, "marks.sav"),
    (naming(str(ROOT / "pyproject.toml")), "missing_file", 17, "not uploaded"),
    (spec("%spec.txt"), "bad_specification", 18, "read already"),
]


@pytest.mark.parametrize(("file", "code", "row", "words"), REFUSED, ids=[case[3] for case in REFUSED])
def test_what_cannot_be_read_exactly_is_refused_by_name_and_line(file, code, row, words):
    start = time.process_time()
    (problem,) = problems(file)
    assert (problem.code, problem.file, problem.row) == (code, "spec.txt", row)
    assert words in problem.message
    assert time.process_time() - start < 2


def answered(file, n=0):
    (problem,) = problems(file)
    return read(file, **problem.question.answers[n].settings)


def test_the_first_model_that_matches_gives_the_scale_and_the_weight():
    file = spec(models="\n2,?,3,M\nX,?,1,D2\n?,,2-3,R3,2\n?,?,?,R9\n*", labels=LABELS.replace("Q3", "Q3,,,1.5"))
    assert marks(file) == [("Ann", "Q1", 1, 1), ("Ann", "Q2", 0, 6), ("Ann", "Q3", 6, 9), ("Bo", "Q1", 0, 1)]
    assert {"observations_left_out", "observations_recoded", "scale_top_assumed"} <= {
        finding.code for finding in read(file).findings
    }


def test_what_facets_would_drop_in_silence_is_asked():
    unlisted = spec(labels=LABELS.replace("2=Bo", ";2=Bo"))
    assert (answered(unlisted).candidates, answered(unlisted, 1).candidates) == (["Ann"], ["2", "Ann"])
    assert answered(spec(models="?,?,1-2,R4")).items == {("Station 1", "Q1"), ("Station 1", "Q2")}


def test_elements_that_share_a_label_stay_apart():
    labels = LABELS.replace("1=Ann\n2=Bo", "1-999999=Boy").replace("Dr X", '"Lee, A; MD" ; locum')
    ratings = read(spec(labels=labels))
    assert (ratings.candidates, set(ratings.scores["rater"])) == (["Boy (1)", "Boy (2)"], {"Lee, A; MD"})


def test_the_null_element_names_nobody():
    assert set(read(spec(DATA.replace(",7,", ",0,"))).scores["rater"]) == {""}
    labels = LABELS.replace("7=", "0=")
    assert set(read(spec(DATA.replace(",7,", ",0,"), "Null=9", labels=labels)).scores["rater"]) == {"Dr X"}


def test_further_facets_name_the_item_unless_their_names_or_the_settings_say_otherwise():
    def with_fourth(name):
        data = "".join(f"{c},7,1-2,{n},{n + c},{c}\n" for c in (1, 2) for n in (1, 2))
        return spec(data, models="?,?,?,?,R4", labels=more(f"4,{name}\n1=A\n2"), facets=4)

    names = ("Q1 / A", "Q1 / Occasion 2", "Q2 / A", "Q2 / Occasion 2")
    assert marks(with_fourth("Occasions"))[:4] == [("Ann", q, n, 4) for q, n in zip(names, (2, 3, 1, 1), strict=True)]
    assert read(with_fourth("OSCE stations")).stations == ["2", "A"]
    assert read(with_fourth("Tasks"), sheets={"columns": {"tasks": "station"}}).stations == ["2", "A"]


def test_roles_that_the_names_do_not_give_are_asked():
    labels = LABELS.replace("Examinees", "Juniors").replace("Judges", "Seniors")
    (first,) = problems(spec(labels=labels))
    settings = first.question.answers[0].settings
    assert settings == {"sheets": {"columns": {"Juniors": "candidate"}}}
    (second,) = problems(spec(labels=labels), **settings)
    assert ("is the candidate" in first.message, "is the rater" in second.message) == (True, True)
    assert marks(spec(labels=labels), **second.question.answers[0].merged_into(settings)) == MARKS
    assert marks(spec(head="Inter-rater=2", labels=labels), **settings) == MARKS


def test_a_facet_with_one_element_for_each_candidate_is_asked_about_unless_it_is_known():
    def with_fourth(name):
        data = "1,7,1-3,1,4,0,2\n2,7,1-3,2,1,,3"
        return spec(data, models="?,?,?,?,R4", labels=more(f"4,{name}\n1=North\n2=South"), facets=4)

    assert [problem.code for problem in problems(with_fourth("Booklet"))] == ["facet_in_doubt"]
    assert marks(with_fourth("Gender")) == MARKS
    assert read(with_fourth("Sites")).context["site"].tolist() == ["North", "South"]


def test_each_mark_is_traced_to_its_line_and_can_be_corrected_there():
    files = [naming("d.txt"), upload("; first\n" + DATA.replace("\n", "\n\n"), "d.txt")]
    ratings = read(*files)
    assert [score.cell.place for score in ratings.traced("Bo", ratings)] == ["d.txt, D4", "d.txt, F4"]
    fixes = [(4, "E", "2"), (2, "A", "Cy")]
    corrections = [{"file": "d.txt", "row": r, "column": c, "value": v, "reason": "Slip"} for r, c, v in fixes]
    assert {("Bo", "Q2", 2, 4), ("Cy", "Q3", 2, 4)} <= set(marks(*files, corrections=corrections))
    omitted = [{"file": "d.txt", "row": 4, "action": "omit_row", "reason": "Left"}]
    assert marks(*files, corrections=omitted) == MARKS[:3]


def test_a_mark_sheet_whose_titles_have_equals_signs_is_no_specification():
    sheet = "Faculty = Medicine\nModule = Finals\nDate = 3 June\ncandidate,score,max\nAnn,3,4\n"
    assert marks(sheet) == [("Ann", "", 3, 4)]


def test_each_specification_with_no_stations_is_one_however_many_files_it_has():
    halves = [naming("a.txt+b.txt"), upload(DATA[:14], "a.txt"), upload(DATA[14:], "b.txt")]
    ratings = read(*halves, upload(spec().content, "Suturing.txt"))
    assert ratings.stations == ["spec", "Suturing"]
    assert "stations_assumed" in {finding.code for finding in ratings.findings}
    (problem,) = problems(*halves, upload(naming("a.txt").content, "again.txt"))
    assert "a.txt too" in problem.message


def test_the_check_page_is_told_of_each_facet():
    reading, _ = read_upload([spec()], Settings())
    assert [(column.heading, column.role) for column in reading.sheets[0].columns] == [
        ("Examinees", "candidate"),
        ("Judges", "rater"),
        ("Items", "item"),
        ("Observations", "score"),
    ]


def test_a_scale_of_grades_says_which_is_borderline():
    scale = "Rating scale=G,R3\n0=Fail\n1=Borderline\n2=Pass\n3=Good\n*"
    data = "1,7,1-3,4,4,3\n2,7,1-3,1,0,1"
    ratings = read(spec(data, scale, "?,?,3,G\n?,?,?,R4", LABELS.replace("Q3", "Global rating")))
    assert (ratings.grades["grade"].tolist(), ratings.scale.borderline, len(ratings.items)) == ([3, 1], 1, 2)


def test_the_example_in_the_manual_is_read():
    (text,) = re.findall(r"```facets\n(.*?)```", (ROOT / "docs/reference/other-programs.md").read_text(), re.DOTALL)
    ratings = read(upload(text, "exam.txt"))
    assert (ratings.scores["score"].tolist(), ratings.grades["grade"].tolist()) == ([2, 1, 0, 1], [5, 1])
    assert ratings.traced("005530", ratings)[1].cell.place == "exam.txt, F24"


def test_raters_who_mark_in_different_sessions_all_count_but_one_raters_second_mark_is_asked_about():
    labels = more("4,Session,A\n1=Monday,0\n2=Tuesday,0").replace("7=Dr X", "7=Dr X\n8=Dr Y\n9=Dr Z")
    parts = {"head": "Gstats=Yes", "models": "?,?,?,?,R4", "labels": labels, "facets": 4}
    data = "1,7,1,1,4\n1,8,1,2,3\n1,9,1,2,2\n2,7,1,2,1\n2,8,1,1,0\n2,9,1,1,2\n"
    assert sorted(mark for _, _, mark, _ in marks(spec(data, **parts))) == [0, 1, 2, 2, 3, 4]
    assert [each.code for each in problems(spec(f"{data}1,7,1,2,0\n", **parts))] == ["repeats_in_doubt"]
