"""Reads which action an approval was given for."""

from contextlib import suppress

from agentboundary.receipt.parsing import DECODE_ERRORS, decode_leniently


def named_action(context: str | None) -> tuple[str, str] | None:
    """Returns the receipt id and arguments hash that an approval's context names (ERR-15), in lower case."""
    with suppress(*DECODE_ERRORS):
        match decode_leniently(context) if isinstance(context, str) and "{" in context else None:
            case {"receipt_id": str(receipt_id), "arguments_hash": str(arguments_hash)}:
                return receipt_id.lower(), arguments_hash.lower()
    return None
