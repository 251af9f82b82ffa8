"""Makes other people's text safe to show."""


def printable(text: str, limit: int | None = None) -> str:
    """One line in which control, direction and other invisible characters are spelt out."""
    if limit is not None and len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """'1 receipt', '1,200 receipts'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
