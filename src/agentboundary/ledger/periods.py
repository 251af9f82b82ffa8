"""Reads the times with which users mark the start or end of a period."""

import re
from datetime import UTC, datetime, timedelta

from agentboundary.errors import InputError
from agentboundary.receipt.times import format_time, instant
from agentboundary.text import printable

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_moment(text: str, now: datetime) -> int:
    """A date, a time (in UTC unless it has an offset), or an age such as 90m."""
    try:
        if age := re.fullmatch(r"([0-9]+)([smhd])", text):
            return instant(format_time(now - timedelta(**{_UNITS[age[2]]: int(age[1])})))
        moment = datetime.fromisoformat(text.upper())
        return instant(format_time(moment if moment.tzinfo else moment.replace(tzinfo=UTC)))
    except (ValueError, OverflowError):
        examples = "2026-06-15, 2026-06-15T14:00:00Z or 2h"
        raise InputError(f"'{printable(text, 60)}' is not a time; write it like {examples}") from None


def is_within(time: str, since: int | None, until: int | None) -> bool:
    return (since is None or instant(time) >= since) and (until is None or instant(time) < until)
