"""Every command, by job, with the summary that `--help` and shell completion show."""

JOBS = {
    "Confine a coding agent": {
        "agent": "Run Claude Code, Codex or Gemini CLI in a sandbox.",
        "sandbox": "Run any command in a sandbox; review and commit changes.",
        "doctor": "Check that this machine can run the sandbox.",
    },
    "Guard an agent's tools": {
        "policy": "Write a first policy.",
        "hook": "Judge and record an agent's calls through its hooks.",
        "mcp": "Judge and record the calls to an MCP server.",
        "approvals": "Answer actions that are waiting for a person.",
        "ui": "Approve actions, review sandboxes and read evidence.",
        "serve": "Run a recorder for many programs, or a sandbox server.",
    },
    "Audit what was done": {
        "verify": "Check receipts, logs or ledgers, offline.",
        "log": "List, count or sample receipts.",
        "import": "Turn another product's logs into receipts.",
        "trust": "Draft the file that says what you rely on.",
        "witness": "Cosign ledgers, so that they cannot be rewritten.",
    },
    "Look after a ledger": {
        "key": "Show, create or rotate your signing key.",
        "export": "Write a ledger to one ZIP archive for an auditor.",
        "prove": "Print one receipt, with proof that a ledger holds it.",
        "anchor": "Have witnesses and time stamps vouch for a ledger.",
        "archive": "Move old receipts to cheaper storage.",
        "erase": "Remove actions' arguments for good.",
    },
    "Implement the specification": {
        "run": "Run the conformance suite, and grade the result.",
        "vectors": "Print the scenarios as JSON test vectors.",
        "implementation": "Offer our own code to the conformance protocol.",
        "validate": "Check receipts against the schema only.",
        "hash": "Print the SHA-256 of a JSON file's canonical form.",
    },
    "About": {"version": "Print the version."},
}

SUMMARIES = {name: summary for commands in JOBS.values() for name, summary in commands.items()}
