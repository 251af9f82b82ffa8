"""Private. Gets a ledger's checkpoint cosigned by witnesses and stamped by authorities, once or on a schedule."""

__all__: list[str] = []
