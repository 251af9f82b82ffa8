"""The ledger's writer, its recovery and its one reader. Only `errors` is public."""

__all__: list[str] = []
