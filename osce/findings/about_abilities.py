"""Findings about an ability for each domain: why a domain has none, and whether having them predicts better."""

from osce.exam.privacy.mentions import PlaceName
from osce.exam.words import listed
from osce.findings.about_models import is_beyond_noise
from osce.findings.finding import entry

_ONE_ABILITY = "The rater model gives each candidate one ability, and none for each domain"


@entry("model", "info", code="one_ability")
def too_many_domains(count: int, limit: int) -> str:
    return (
        f"{_ONE_ABILITY}, since it takes at most {limit} domains and this exam has {count} that recur at several "
        "stations. To get them, join the domains into fewer. Domain scores and cuts are not affected."
    )


@entry("model", "info", code="one_ability")
def domains_have_same_items(domains: list[PlaceName]) -> str:
    return f"{_ONE_ABILITY}, since too few items lie outside {listed(domains, joint='or')} to show a second one."


@entry("model", "info", code="one_ability")
def abilities_not_converged() -> str:
    return f"{_ONE_ABILITY}, since the fit with several abilities did not converge."


@entry("model", "info")
def domains_at_one_station(domains: list[PlaceName]) -> str:
    return (
        f"The rater model has no ability for {listed(domains, joint='or')}, which most candidates meet at only one "
        "station. An ability cannot be told from a good or bad few minutes there."
    )


@entry("comparison", "info")
def several_abilities(gain: float, error: float) -> str:
    """`gain` is how much lower LOO is with an ability for each domain."""
    evidence = f"({abs(gain):.0f} in LOO, with a standard error of {error:.0f})"
    if not is_beyond_noise(abs(gain), error):
        return (
            "An ability for each domain does not predict unseen scores clearly better than one ability does. "
            f"The difference {evidence} is within noise."
        )
    return (
        f"An ability for each domain predicts unseen scores {'better' if gain > 0 else 'worse'} than one ability does. "
        f"The difference {evidence} is beyond noise."
    )
