"""Protections that hold whatever the rules grant. A receipt for a refusal names the one that applied."""

PROTECTED = "protected"
READ_ONLY = "read-only"
SCRATCH = "scratch"
GIT_CONTROL = "git-control"
GIT_HISTORY = "git-history"
HARD_LINK = "hard-link"
FIXED_PATH = "fixed-path"

LEDGER_NAMES = {"ledger.json", "receipts.jsonl"}
"""A folder with these is a ledger, perhaps of an earlier run."""

REASONS = {
    PROTECTED: "keys, ledgers and sandbox state are out of reach",
    READ_ONLY: "it is read-only whatever the rules say",
    SCRATCH: "it is a scratch folder",
    GIT_CONTROL: "git on the host would run or obey it",
    GIT_HISTORY: "the repository holds a file that the sandbox may not read",
    HARD_LINK: "it is another name for a file that the sandbox may not read",
    FIXED_PATH: "it only leads to other paths",
}
