"""Private. Scenarios made from a seed, for `run --generated`. It needs the [generated] extra.

A case starts as honest evidence and is then altered in one way. What it expects follows from that
alteration and the spec: neither our verifier nor our evaluation of policies is asked.
"""

__all__: list[str] = []
