"""Reads and writes RFC 3339 times. Unlike `datetime`, it reads leap seconds, year 0 and fine fractions."""

from datetime import UTC, date, datetime
from functools import lru_cache

SECOND = 10**18
_NANOSECOND = 10**9
_DAYS_IN_400_YEARS = 146_097
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def instant(text: str) -> int:
    """Converts a valid `date-time` text to the time since 1970, in units of 1/SECOND."""
    zone = "Z" if text[-1] in "Zz" else text[-6:]
    within_minute = int((text[17:19] + text[20 : -len(zone)])[:20].ljust(20, "0"))
    if within_minute >= 60 * SECOND:
        # A leap second is squeezed into its minute's last nanosecond, which keeps every order.
        within_minute = 60 * SECOND - _NANOSECOND + 1 + (within_minute - 60 * SECOND) // (2 * _NANOSECOND)
    return _minute(text[:16], zone) + within_minute


def format_time(moment: datetime) -> str:
    """Formats the time in UTC, with microseconds unless they are zero."""
    return moment.astimezone(UTC).isoformat()[:-6] + "Z"


@lru_cache(maxsize=1024)
def _minute(text: str, zone: str) -> int:
    cycles, year = divmod(int(text[:4]), 400)  # the calendar repeats, and `date` has no year 0
    day = date(year + 400, int(text[5:7]), int(text[8:10])).toordinal() + (cycles - 1) * _DAYS_IN_400_YEARS
    offset = 0 if zone == "Z" else int(zone[:3]) * 60 + int(zone[0] + zone[4:])
    return ((day - _EPOCH_DAY) * 1440 + int(text[11:13]) * 60 + int(text[14:16]) - offset) * 60 * SECOND
