"""CEL's timestamps and durations: their text forms, ranges and calendar fields."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

from agentboundary.policy.cel.values import INT_RANGE, Duration, Timestamp

SECOND = 10**9
UNITS = {"h": 3600 * SECOND, "m": 60 * SECOND, "s": SECOND, "ms": 10**6, "us": 1000, "ns": 1}
CALENDAR_FIELDS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda time: time.year,
    "getMonth": lambda time: time.month - 1,
    "getDate": lambda time: time.day,
    "getDayOfMonth": lambda time: time.day - 1,
    "getDayOfWeek": lambda time: time.isoweekday() % 7,
    "getDayOfYear": lambda time: time.timetuple().tm_yday - 1,
    "getHours": lambda time: time.hour,
    "getMinutes": lambda time: time.minute,
    "getSeconds": lambda time: time.second,
    "getMilliseconds": lambda time: time.microsecond // 1000,
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS_1_TO_9999 = range(-62_135_596_800 * SECOND, 253_402_300_800 * SECOND)
_RFC_3339 = r"(?ai)(\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)"
_TERM = r"(?a)(?=\.?\d)(\d*+)\.?+(\d*+)(h|ms|m|s|us|ns)"


def timestamp(nanoseconds: int) -> Timestamp:
    if int(nanoseconds) not in _YEARS_1_TO_9999:
        raise OverflowError
    return Timestamp(nanoseconds)


def duration(nanoseconds: int) -> Duration:
    if int(nanoseconds) not in INT_RANGE:
        raise OverflowError
    return Duration(nanoseconds)


def parse_timestamp(text: str) -> Timestamp:
    if not (match := re.fullmatch(_RFC_3339, text)):
        raise ValueError(text)
    seconds = (datetime.fromisoformat(match[1] + match[3].upper()) - _EPOCH) // timedelta(seconds=1)
    return timestamp(seconds * SECOND + int((match[2] or "")[:9].ljust(9, "0")))


def parse_duration(text: str) -> Duration:
    terms = text[1:] if text.startswith(("+", "-")) else text
    if terms != "0" and (not 0 < len(terms) <= 100 or re.sub(_TERM, "", terms)):
        raise ValueError(text)
    total = sum(
        int(whole + part) * UNITS[unit] // 10 ** len(part) for whole, part, unit in re.findall(_TERM, terms)
    )
    return duration(-total if text[0] == "-" else total)


def format_timestamp(value: Timestamp) -> str:
    return f"{local_time(value).replace(tzinfo=None).isoformat(timespec='seconds')}{_fraction(value)}Z"


def format_duration(value: Duration) -> str:
    return f"{'-' if value < 0 else ''}{abs(value) // SECOND}{_fraction(abs(value))}s"


def local_time(value: Timestamp, zone: str = "UTC") -> datetime:
    """The instant in a time zone, which is an IANA name or an offset such as `-08:00`."""
    time = _EPOCH + timedelta(microseconds=value // 1000)
    if offset := re.fullmatch(r"(?a)([+-]?)(\d\d):([0-5]\d)", zone):
        minutes = int(offset[2]) * 60 + int(offset[3])
        return time.astimezone(timezone(timedelta(minutes=-minutes if offset[1] == "-" else minutes)))
    return time if zone == "UTC" else time.astimezone(_zone_loaders()[zone]())


@cache
def _zone_loaders() -> dict[str, Callable[[], tzinfo]]:
    """Zones come from the tzdata package, since the system's differ by machine and include `localtime`."""
    from importlib.resources import files  # these take 10 ms to import, and few conditions name a zone
    from zoneinfo import ZoneInfo

    def loader(name: str) -> Callable[[], tzinfo]:
        @cache
        def load() -> tzinfo:
            with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
                return ZoneInfo.from_file(file)

        return load

    return {name: loader(name) for name in files("tzdata").joinpath("zones").read_text("ascii").split()}


def _fraction(nanoseconds: int) -> str:
    return f".{nanoseconds % SECOND:09}".rstrip("0").rstrip(".")
