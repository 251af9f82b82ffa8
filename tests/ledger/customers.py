"""A ledger of actions about customers, for the tests of sealing and erasure."""

import json
import os
import zipfile
from pathlib import Path

from agentboundary import ActionBlocked, Boundary, verify

POLICIES = [
    {
        "name": "no-staff",
        "version": "1",
        "rule": "deny",
        "capabilities": ["mail.send"],
        "when": "arguments.customer.email.endsWith('@staff.test')",
    },
    {"name": "mail", "version": "1", "rule": "allow", "capabilities": ["mail.send"]},
    {
        "name": "refunds",
        "version": "1",
        "rule": "allow",
        "capabilities": ["shop.refund"],
        "limit": {"field": "amount", "max": 100},
    },
    {"name": "deploys", "version": "1", "rule": "require-approval", "capabilities": ["k8s.deploy"]},
]
PRIVATE = ["customer.email", "customer.phone"]


def arguments_of(name, **more):
    return {
        "customer": {"email": f"{name}@example.test", "phone": f"tel-{name}", "tier": 1},
        "amount": 5,
    } | more


def describe(boundary, capability, name, private=PRIVATE, **more):
    return boundary.describe(capability, arguments_of(name, **more), system="shop", private=private)


def act(path, *names, capability="shop.refund", policies=POLICIES, **options):
    """Records an action for each name, and returns their ids."""
    ids = []
    with Boundary(path, policies) as boundary:
        for name in names:
            try:
                ids.append(
                    boundary.begin(describe(boundary, capability, name, **options)).finish()["receipt_id"]
                )
            except ActionBlocked as blocked:
                ids.append(blocked.receipt["receipt_id"])
    return ids


def holding(text, *folders):
    """The files that hold the text, in those folders and the user's state, inside ZIP files too."""
    found = []
    for folder in (*folders, Path(os.environ["XDG_STATE_HOME"])):
        for file in filter(Path.is_file, [folder, *folder.rglob("*")]):
            data = file.read_bytes()
            if file.suffix == ".zip":
                with zipfile.ZipFile(file) as packed:
                    data = b"".join(map(packed.read, packed.namelist()))
            found += [file.name] * (text.encode() in data)
    return found


def lines_of(path):
    return [json.loads(line) for line in (path / "arguments.jsonl").read_bytes().splitlines()]


def edit_lines(path, change):
    lines = lines_of(path)
    change(lines)
    (path / "arguments.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def outcome(*paths, **options):
    report = verify(paths, jobs=1, **options)
    return report.verdict, report.level, set(report.counts)
