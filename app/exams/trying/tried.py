"""A what-if is kept under a random key, so that its address can be reloaded and shared and yet names nobody."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.exams.view import View
from app.store.errors import Missing
from app.store.tables import WhatIf, now
from osce.exam.choices.changes import RemoveSeverity
from osce.exam.choices.proposal import NO_REASON_YET, Proposal
from osce.exam.privacy.mentions import WITHHELD

KEPT_FOR = timedelta(days=90)


def keep(db: Session, view: View, proposal: Proposal) -> str:
    """Stores a proposal and gives its key. Allowances for severity are left out: each reader's view has them."""
    db.execute(delete(WhatIf).where(WhatIf.created_at < now() - KEPT_FOR))
    add = [
        RemoveSeverity(action=c.action, reason=c.reason) if isinstance(c, RemoveSeverity) else c for c in proposal.add
    ]
    row = WhatIf(
        exam_id=view.revision.exam_id,
        key=secrets.token_hex(12),
        revision=view.revision.number,
        under_pseudonyms=view.pseudonymous,
        proposal=proposal.model_copy(update={"add": add}).model_dump_json(),
    )
    db.add(row)
    return row.key


def find(db: Session, exam_id: int, key: str) -> WhatIf:
    row = db.scalar(select(WhatIf).filter_by(exam_id=exam_id, key=key).where(WhatIf.created_at >= now() - KEPT_FOR))
    if row is None:
        raise Missing(f"This exam has no such what-if. The address of one works for {KEPT_FOR.days} days.")
    return row


def as_seen(row: WhatIf, view: View) -> Proposal:
    """The stored proposal, with names or pseudonyms to suit this reader, whichever its author saw."""
    proposal, masks = Proposal.model_validate_json(row.proposal), view.pseudonyms
    if row.under_pseudonyms == view.pseudonymous:
        return proposal
    assert masks is not None
    if not view.pseudonymous:
        return masks.unmasked(proposal)
    return masks.renamed(proposal, lambda kind, text: NO_REASON_YET if view.text(kind, text) == WITHHELD else text)
