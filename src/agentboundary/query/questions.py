"""What can be asked of evidence, and the shape of what comes back.

with EvidenceIndex(paths) as index:             # query/index.py; verify={...} also sets index.report
    answer = index.ask(Question(exact={"outcome": ["blocked"]}, search="rm -rf"))
    answer.total, answer.undecided              # a number, and a number for each key of REASONS
    answer.matches(offset=0, limit=50, newest_first=True, in_full=False)     # of Match
    answer.counts(["capability", "outcome"])    # [(("fs.write", "blocked"), 12), ...], largest first
    answer.period(), answer.timeline(3600)      # in seconds since 1970; [(start, outcome, count), ...]
    index.find(receipt_id), index.at(file, line)    # Match in full, or None
    index.catch_up()                            # whether the evidence had changed
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agentboundary.query.rows import Row
from agentboundary.receipt.builder import Receipt

REASONS = {
    "withheld": "whose arguments are not in this evidence",
    "erased": "whose arguments were erased",
    "altered": "whose stored arguments do not match the receipt's hash",
    "sealed": "with a sealed value that cannot be opened",
    "error": "with a missing member or a value of another type",
}
"""Why a condition could not be evaluated on a receipt. The first three also say why arguments are absent."""


class Question(NamedTuple):
    """A receipt must meet every part."""

    exact: Mapping[str, Sequence[str]] = {}
    """For a field of `Row`, values of which it must have one."""
    patterns: Mapping[str, Sequence[str]] = {}
    """The same, with `*` as a wildcard."""
    since: int | None = None
    """From this instant on, as `receipt.times.instant` gives it."""
    until: int | None = None
    where: str | None = None
    """CEL over `receipt`, `arguments` and `capability`."""
    search: str = ""
    """Text, in any case, in a cell of the row or in the recorded arguments."""
    records: bool = False
    """Whether to include what a ledger records about itself."""
    undecided: bool = False
    """Whether to take the receipts on which `where` could not be evaluated, in place of those that meet it."""
    sample: tuple[int, str] | None = None
    """The size and seed of a sample of the result."""


class Match(NamedTuple):
    row: Row
    file: str
    """Named as findings name it."""
    line: int
    absent: str
    """Why there are no arguments, as a key of REASONS. Empty if there are."""
    receipt: Receipt | None = None
    """Only in full, like `arguments`."""
    arguments: Any = None
    """As recorded, so that their hash is the receipt's and private values are sealed."""
