"""The work of a series' job."""

import time
from functools import cache, partial
from pathlib import Path

from app.jobs.series import Wanted, save
from app.store.series import Audience
from app.store.tables import StoredDigest, StoredSeries
from osce.exam.problems import Refusal
from osce.irt.sampling.sampler import Report
from osce.series.digest import Digest, Sat, digest_of
from osce.series.joining import join
from worker.attempt import Save

_SECONDS_AT_ONCE = 3


def join_sittings(_cache: Path, wanted: Wanted, _: Report) -> Save:
    deadline, texts, digests = time.monotonic() + _SECONDS_AT_ONCE, dict(wanted.digests), []
    for (revision_id, stamp), (ratings, result) in wanted.undigested.items():
        texts[revision_id] = text = found.model_dump_json() if (found := digest_of(ratings, result)) else None
        digests.append(StoredDigest(revision_id=revision_id, stamp=stamp, digest=text))

    @cache
    def digest(revision_id: int) -> Digest | None:
        return Digest.model_validate_json(text) if (text := texts[revision_id]) else None

    joined = []
    for audience in (each for each in wanted.audiences if all(s.revision_id in texts for s in each.sittings)):
        sittings = [Sat(s.exam, s.date, s.revision, own) for s in audience.sittings if (own := digest(s.revision_id))]
        joined.append(_joined(audience, sittings))
        if time.monotonic() > deadline:
            break
    return partial(save, digests, joined)


def _joined(audience: Audience, sittings: list[Sat]) -> StoredSeries:
    row = StoredSeries(series_key=audience.series_key, key=audience.key)
    try:
        row.result = join(sittings, audience.matches).model_dump_json()
    except Refusal as refusal:
        row.refusal = refusal.problems[0].message
    return row
