"""Turns the bytes of a saved file into text, or into JSON that a parser accepts."""

import codecs


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Decodes UTF-8, with or without a byte order mark."""
    return data.decode("utf-8-sig", errors)


def strip_bom(data: bytes) -> bytes:
    """Drops a leading byte order mark, for parsers that take bytes."""
    return data.removeprefix(codecs.BOM_UTF8)


def strip_line_boms(data: bytes) -> bytes:
    """Drops the byte order mark from the start of each line, where joining files leaves one."""
    if codecs.BOM_UTF8[0] not in data:  # a search for one byte is many times faster
        return data
    return strip_bom(data).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def with_unix_line_ends(data: bytes) -> bytes:
    """Undoes the byte order mark and CRLF that git and editors on Windows give a file."""
    return strip_bom(data).replace(b"\r\n", b"\n")
