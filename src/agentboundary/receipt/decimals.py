"""The JSON form of a decimal number, which loses nothing of its value (DEC-1)."""

import re
from decimal import Decimal

from agentboundary.receipt.canonical import MAX_SAFE_INTEGER

_MIN_DIGITS, _MAX_DIGITS = 16, 1000


def decimal_form(value: Decimal) -> int | float | str:
    """Returns the JSON number that is written as this value, or a long decimal if there is none."""
    if not value.is_finite():
        raise ValueError("is not a finite number")
    if value.copy_abs() <= MAX_SAFE_INTEGER and Decimal(repr(number := float(value))) == value:
        return int(number) if number.is_integer() else number
    if abs(value.adjusted()) > _MAX_DIGITS or _long_decimal(text := f"{value:f}e0") is None:
        raise ValueError(f"has more than {_MAX_DIGITS} digits")
    return text


def is_long_decimal_over(value: object, maximum: float) -> bool | None:
    """Compares with the maximum as it is written, not with its nearest double. None if it is no long decimal."""
    amount = _long_decimal(value)
    return None if amount is None else amount > Decimal(repr(maximum))


def _long_decimal(value: object) -> Decimal | None:
    if type(value) is not str or not (match := re.fullmatch(r"-?([0-9]+)(?:\.([0-9]+))?e0", value)):
        return None
    return Decimal(value) if _MIN_DIGITS <= len(match[1] + (match[2] or "")) <= _MAX_DIGITS else None
