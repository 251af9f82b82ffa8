"""Our readers of gzip and ZIP data agree with the standard library's, on whole and damaged data."""

import gzip
import io
import random
import zipfile
import zlib
from collections import Counter

import pytest

from agentboundary._io.streams import open_json
from agentboundary.errors import InputError
from agentboundary.ledger.archive import open_archive
from agentboundary.ledger.record_file import RecordFile

TEXT = b"".join(b'{"number":%d}\n' % (number**3) for number in range(300))


def damaged(chance, data):
    at = chance.randrange(2, len(data))
    return chance.choice(
        [data, data[:at], data[:at] + chance.randbytes(1) + data[at + 1 :], data + data[at:]]
    )


def test_gzip_gives_what_zlib_gives_or_an_error():
    chance, outcomes = random.Random(0), Counter()
    for _ in range(1500):
        members = [gzip.compress(TEXT[: chance.randrange(len(TEXT))], level, mtime=0) for level in (0, 1, 9)]
        data = damaged(chance, b"".join(chance.sample([*members, members[0] + b"\0\0"], 2)))
        expected, is_cut, reference = b"", False, gzip.GzipFile(fileobj=io.BytesIO(data))
        try:
            while block := reference.read1():
                expected += block
        except EOFError:
            is_cut = True
        except (OSError, zlib.error):
            expected = None
        try:
            source = open_json("log", io.BytesIO(data))
            found = source.read(), source.is_cut
        except InputError:
            outcomes["refused"] += 1
            assert expected is None or is_cut or data.count(b"\x1f\x8b\x08\0") < 2  # gzip ignores odd flags
        else:
            outcomes[source.is_cut] += 1
            assert found == (expected, is_cut) or (expected is None and source.is_cut)
    assert min(outcomes[kind] for kind in ("refused", True, False)) > 200


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_a_member_of_an_archive_is_read_whole_or_refused(method):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        archive.writestr("checkpoint", b"")
        archive.writestr("receipts.jsonl", TEXT[:400])
    chance, outcomes = random.Random(0), Counter()
    for _ in range(1500):
        try:
            ledger = open_archive(RecordFile.holding("a.zip", damaged(chance, packed.getvalue())))
            if ledger and ledger.receipt_file.size:
                assert b"".join(ledger.receipt_file.blocks()) == TEXT[:400]
                outcomes["read"] += 1
        except InputError as error:
            outcomes["CRC-32" in str(error)] += 1
    assert min(outcomes["read"], outcomes[True]) > 50
