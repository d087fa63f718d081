"""What the studies share."""

from app.config import Config
from osce.irt.fitting import fit_rater_model
from osce.settings import ModelSettings
from tests.support import read


def quietly(work, ratings, **model):
    return work(ratings, ModelSettings(**model), Config().cache_dir, lambda _: None)


def fit(table, **model):
    return quietly(fit_rater_model, read(table), **model)[0]


def print_row(*cells):
    """Markdown, for the docs."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_headings(*headings):
    print()
    print_row(*headings)
    print_row(*["---"] * len(headings))
