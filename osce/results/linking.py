"""Who marked whom, and so which raters can be compared."""

from pydantic import Field

from osce.exam.privacy.mentions import CandidateName, PlaceName, RaterName
from osce.results.part import Part


class Post(Part):
    """One rater at one station."""

    station: PlaceName
    rater: RaterName
    candidates: int
    cluster: int = Field(description="From 1.")


class DoubleMarking(Part):
    station: PlaceName
    candidate: CandidateName
    marked_by: RaterName
    second_rater: RaterName


class Linking(Part):
    linked: bool
    groups: int = Field(description="Of raters who have no candidate in common.")
    clusters: int = Field(description="The same, also split where a link is too thin to compare raters across it.")
    posts: list[Post]
    ties: list[tuple[int, int, int]] = Field(
        description="Two posts, counted from 0, and how many candidates went from one to the other. "
        "In a large exam only the strongest are given, with enough others to keep every link."
    )
    double_markings: list[DoubleMarking] = Field(description="The fewest that would join the groups.")
