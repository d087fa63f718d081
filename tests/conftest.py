import os

import pytest
from hypothesis import settings

from app.config import Config
from app.store import database
from osce import analysis
from osce.irt.choice import choice_for
from osce.irt.fitting import fit_rater_model
from osce.irt.sampling.inference import Sampler
from tests.postgres import Postgres
from tests.support import ROOT, analyse, on_disk, read

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

# A developer's own installation must never be touched. Only the compiled models are shared with it.
for name in ("OSCE_DATA_DIR", "OSCE_DATABASE_URL", "OSCE_BROKER_URL"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def shared():
    """The real and published data, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The reference data are not in ../shared/data.")
    return folder


@pytest.fixture(scope="session")
def cache():
    return Config().cache_dir


@pytest.fixture(scope="session")
def fitted(cache):
    """The whole result for some marks, with real Stan."""

    def fit(*tables, settings=None, **model):
        ratings, result = read(*tables), analyse(*tables, model=model, **settings or {})
        sampler = Sampler(result.settings.model.seed, cache, lambda _: None)
        found = fit_rater_model(choice_for("fit", ratings, result.settings), sampler)
        return result.with_fit(found.fit).with_fit(analysis.adjustment(result, ratings, found.shifts))

    return fit


@pytest.fixture(scope="session")
def paper(shared, fitted):
    return fitted(*on_disk(shared / "uto2024" / "scores.csv"))


@pytest.fixture(scope="session")
def postgres(cache):
    with Postgres(cache) as server:
        yield server


@pytest.fixture
def config(request, tmp_path):
    """On SQLite, unless the test is marked `on_both_databases`."""
    url = request.getfixturevalue("postgres").new_database() if getattr(request, "param", "") == "postgresql" else None
    return Config(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def sessions(config):
    database.migrate(config)
    yield (made := database.sessions(config))
    made.kw["bind"].dispose()
