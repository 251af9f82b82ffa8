"""Answers questions on evidence of any size. `rows` is what people see of a receipt, and `index` is the way in."""

__all__: list[str] = []
