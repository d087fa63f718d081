import pytest

from osce.exam.privacy.known_names import KnownNames

KNOWN = KnownNames(
    ["Dr Long", "Dr Li", "María Vásquez", "R07", "3", "Cardiology examiner 2", "大野"],
    ["1", "36", "A001", "731903", "Søren O'Neil", "Ana Hand", "j.okonkwo@school.example"],
)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("37.5% is a fair mark for 1 in 36, in a long day at school", []),
        ("soren oneil and VASQUEZ, with Maria", ["soren", "VASQUEZ", "Maria"]),
        ("Candidate 36 and a001 were seen by dr long", ["36", "a001", "long"]),
        ("0731903, or Okonkwo", ["0731903", "Okonkwo"]),
        ("Va\u0301squez", ["Vásquez"]),
        ("大野先生", ["大野"]),
    ],
)
def test_names_are_pointed_out_however_they_are_typed_and_numbers_and_ordinary_words_are_not(text, names):
    assert KNOWN.found_in(text) == names


def test_a_label_names_someone_only_if_it_is_no_ordinary_title():
    naming = ["Dr Li", "Li", "Long", "Dr Long's room", "room_vasquez", "History (Maria)", "R07", "Okonkwo", "Ana Hand"]
    ordinary = ["Long case", "Hand examination", "Hand", "3", "Station 3", "Cardiology", "Lifestyle", "Q1", "a"]
    assert [label for label in [*naming, *ordinary] if KNOWN.is_in_label(label)] == naming


def test_a_raters_address_speciality_or_job_hides_no_label_and_nor_does_an_eponym():
    raters = ["a.reid@surgery.nhs.net", "Dr Shah (Cardiology)", "Consultant 1", "External", "Dr Murphy", "Dr Foley"]
    ordinary = ["Surgery", "Safety net", "Cardiology", "Escalates to consultant", "Inspects external ear"]
    ordinary += ["Elicits Murphy's sign", "Foley catheter"]
    naming = ["Reid", "Abdomen Shah", "Murphy's station"]
    assert [label for label in [*ordinary, *naming] if KnownNames(raters, []).is_in_label(label)] == naming


def test_a_name_is_found_in_any_part_of_a_long_label():
    known = KnownNames(
        ["Dr Brown", "Dr Rachel White", "Dr Long", "Dr Tan"], ["A001", "Q1", "Amir Okafor", "Zoë Müller", "Wei Ng"]
    )
    naming = ["Consent (Okafor) second attempt", "Consent - extra time Müller", "Suturing resit A001", "Chest (Brown)"]
    naming += ["Abdomen R. White", "Long case - Long", "Station 2 DrTan", "Resit_DrTan"]
    ordinary = ["Inserts an NG tube safely", "White cell count", "Q1", "Long case", "History: chest pain", "Drug chart"]
    assert [label for label in [*naming, *ordinary] if known.is_in_label(label)] == naming
