"""A resit that does not say which variant of a station it used."""

from tests.support import analyse, totals


def test_the_station_that_is_left_with_no_cut_is_named():
    cuts = {"S1 (A)": 50, "S1 (B)": 40, "S2": 45, "S3": 55}
    borrowed = {"action": "borrow_cuts", "source": "Finals", "cuts": cuts, "reason": "Resit"}
    result = analyse(totals(candidates=8).drop(columns="global"), changes=[borrowed])
    (finding,) = [finding for finding in result.findings if finding.code == "no_global_grades"]
    assert (result.standard, finding.fields) == (None, {"stations": ["S1"]})
