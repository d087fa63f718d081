import pytest

from app.web.forms.searching import is_found


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("O'Brien", "O\u2019Brien"),
        ("o\u2019brien", "O'BRIEN"),
        ("obrien", "O\u02bcBrien"),
        ("zoe muller", "Müller, Zoe\u0308"),
        ("smith-jones", "Smith\u2013Jones"),
        ("smithjones", "Smith\u2011Jones"),
        ('"bo"', "Robert \u201cBo\u201d Li"),
        ("lukasz strasse soren", "Łukasz Straße-Søren"),
        ("isik", "I\u015f\u0131k"),
        ("王", "王伟"),
    ],
)
def test_a_name_is_found_however_it_is_typed_and_another_is_not(typed, name):
    assert (is_found(typed, "0017", name), is_found(typed, "0017", "Ada Quill")) == (True, False)
