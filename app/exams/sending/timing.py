"""The time at which a mailing goes, as the clock on the office's wall would show it."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from app.store.tables import now
from osce.exam.problems import require

_FURTHEST = timedelta(days=366)


@cache
def zones() -> list[str]:
    return ["UTC", *sorted(name for name in available_timezones() if "/" in name)]


def moment_of(at: datetime | None, zone: str | None) -> datetime:
    """When to send, which by default is now. A time with no offset needs a zone, and must happen exactly once there."""
    require((zone is None or zone in zones(), "Give a time zone by its name, such as Europe/London."))
    if at is None:
        return now()
    require((abs(at.year - now().year) <= 1, "Choose a time within the next year."))
    if at.tzinfo is None:
        require((zone, "Say which time zone that time is in."))
        at = at.replace(tzinfo=ZoneInfo(zone or ""))
        is_plain = at.replace(fold=0).utcoffset() == at.replace(fold=1).utcoffset()
        require(
            (is_plain, f"The clocks change then in {zone}, so that time comes twice or not at all. Choose another.")
        )
    require(
        (at > now(), f"That time has passed. It is now {local(now(), zone or 'UTC')}."),
        (at < now() + _FURTHEST, "Choose a time within the next year."),
    )
    return at.astimezone(UTC)


def local(moment: datetime, zone: str) -> str:
    there = moment.astimezone(ZoneInfo(zone))
    return f"{there.day} {there:%b %Y, %H:%M} ({zone.replace('_', ' ')})"
