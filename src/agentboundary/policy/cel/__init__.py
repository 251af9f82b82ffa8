"""Private. The Common Expression Language (https://cel.dev) over JSON values, without protocol buffers.

No library serves. `cel-expr-python` has no build for Python 3.15, cuts a string at its first NUL, and has no
limit on memory. `cel-python` and `common-expression-language` depart from the language definition.
"""

__all__: list[str] = []
