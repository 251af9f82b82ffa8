"""Ledgers whose receipts are spread over many days, for the tests of tiles, periods and archives."""

import uuid
import zipfile
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from agentboundary import compute_arguments_hash, verify
from agentboundary._io.storage import Storage
from agentboundary.ledger.archiving import archive_receipts
from agentboundary.ledger.entries import Entry
from agentboundary.ledger.writer import Ledger
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.times import format_time, instant
from tests.receipt.samples import POLICY, make_receipt


def day(number):
    return format_time(datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number))


def id_of(number):
    """Like an import's ids, these do not sort by time."""
    return str(uuid.UUID(bytes=sha256(b"%d" % number).digest()[:16], version=4))


def arguments_of(number):
    return {"charge": f"ch_{number}_", "amount_cents": 100}


def action(number, changes=None):
    """The action of that day."""
    dated = {"receipt_id": id_of(number), "issued_at": day(number), "execution.completed_at": day(number)}
    hashed = {"arguments_hash": compute_arguments_hash(arguments_of(number))}
    return Entry(make_receipt(dated | hashed | (changes or {})), canonical_json(arguments_of(number)))


def write(path, numbers, policies=(POLICY,), **options):
    with Ledger(path) as ledger:
        ledger.add_policies(policies)
        return ledger.append(map(action, numbers), **options)


def archive(path, before, to, most=1000):
    with Ledger(path) as ledger:
        return archive_receipts(ledger, instant(day(before)), Storage(str(to)), most)


def outcome(*paths, **options):
    """The verdict, the number of receipts that were checked, and the codes of the findings."""
    report = verify(paths, jobs=1, **options)
    return report.verdict, report.receipts, set(report.counts)


def rezip(path, name, change):
    """Changes one member of a ZIP file, or removes it if `change` returns None."""
    with zipfile.ZipFile(path) as packed:
        members = {member: packed.read(member) for member in packed.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as packed:
        for member, data in members.items():
            if data is not None:
                packed.writestr(member, data)
