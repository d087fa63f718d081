"""The pass rule, said back as a sentence."""

from osce.findings import counted, listed
from osce.settings import Settings


def rule_sentence(settings: Settings) -> str:
    rule = settings.rule
    mark = "the mean of the station cuts"
    if settings.standard.weighting == "sum_of_marks":
        mark += ", weighted by marks"
    if rule.sem_added:
        mark += f", {'plus' if rule.sem_added > 0 else 'less'} {abs(rule.sem_added):g} SEM"
    also = [f"at least {counted(rule.minimum_stations, 'station')}"] if rule.minimum_stations else []
    also += [listed(rule.critical_stations, 40)] if rule.critical_stations else []
    stations = f", and passes {', including '.join(also)}" if also else ""
    return f"A candidate passes who scores at least {mark}{stations}. {_rounding(settings)}"


def _rounding(settings: Settings) -> str:
    rule = settings.rule
    if rule.decimal_places is None:
        return "Nothing is rounded."
    what = {
        ("both", False): "Exam scores and the pass mark are",
        ("both", True): "All scores, the cuts and the pass mark are",
        ("scores", False): "Exam scores are",
        ("scores", True): "Exam and station scores are",
        ("pass_mark", False): "The pass mark is",
        ("pass_mark", True): "The cuts and the pass mark are",
    }[rule.rounded, rule.round_stations]
    places = counted(rule.decimal_places, "decimal place") if rule.decimal_places else "the nearest whole percent"
    return f"{what} rounded to {places} before comparing, with halves going up."
