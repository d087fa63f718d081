"""Lists of addresses, for simulated people."""

import pytest

from osce.exam.choices.settings import Settings
from osce.sheets import read_upload
from osce.sheets.lists.addresses import read_addresses
from tests.support import totals, upload


@pytest.mark.parametrize(
    "text",
    [
        "rater,email\nAnn Lee,a@example.org\nBo Day,b@example.org\nAnne Lee,c@example.org\n",
        "Examiners\n\nStaff ID;Examiner name;PA e-mail;Work e-mail\n7;ANN LEE ;p@example.org;a@example.org\n"
        "8;Bo  Day;p@example.org;mailto:b@example.org\n8;Bo Day;;B@example.org\n",
        "Surname,First name,Contact\nLee,Ann,a@example.org\nDay,Bo,b@example.org\n",
    ],
)
def test_a_list_as_offices_keep_it(text):
    found = read_addresses([upload(text)], "rater", ["Ann Lee", "Bo Day", "Cy Fox"])
    assert found == {"Ann Lee": "a@example.org", "Bo Day": "b@example.org"}


@pytest.mark.parametrize(
    ("role", "headings"),
    [
        ("candidate", "ID,Examiner,Email"),
        ("candidate", "Candidate,Site,Examiner email"),
        ("candidate", "Seat,Name,Email"),
        ("rater", "Student number,Name,Email"),
    ],
)
def test_someone_elses_address_is_never_taken(role, headings):
    assert read_addresses([upload(f"{headings}\n1,X,x@example.org\n2,Y,y@example.org\n")], role, ["1", "2"]) == {}


def test_a_list_of_raters_beside_the_marks_is_kept_with_its_disagreements():
    raters = upload("rater,email\nR00,a@example.org\nR01,b@example.org\nR01,c@example.org\n", "raters.csv")
    reading, _ = read_upload([upload(totals(candidates=6, stations=1)), raters], Settings())
    assert reading.rater_addresses == {"R00": "a@example.org", "R01": "b@example.org; c@example.org"}
    assert any("2 of 3 raters" in finding.message for finding in reading.findings)
