import shutil
import zipfile

import pytest

from agentboundary import InputError, verify
from agentboundary.ledger.opening import open_ledger
from agentboundary.ledger.record_file import Cursor
from tests.ledger.support import fill, receipts_in


def test_reading_goes_on_from_any_line(tmp_path):
    fill(tmp_path)
    expected = receipts_in(tmp_path)
    file = tmp_path / "receipts.jsonl"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with open_ledger(tmp_path) as ledger:
        assert list(ledger.receipts()) == expected
        lines = list(ledger.lines())
        assert [(line.index, line.number) for line in lines] == [(index, 2 * index + 1) for index in range(6)]
        for line in lines:
            rest = [(later.index, later.data) for later in ledger.lines(line.following)]
            assert rest == [(later.index, later.data) for later in lines[line.index + 1 :]]
        with pytest.raises(InputError, match="no line starts at byte 7"):
            next(ledger.lines(Cursor(1, 7)))


@pytest.mark.parametrize(
    ("removed", "code"),
    [
        (["receipts.jsonl"], "LEDGER_TRUNCATED"),
        (["receipts.jsonl", "ledger.json"], "LEDGER_TRUNCATED"),
        (["checkpoint", "ledger.json", "journal"], "CHECKPOINT_MISSING"),
    ],
)
def test_a_folder_an_archive_and_a_url_agree_on_what_is_a_ledger(tmp_path, removed, code):
    import fsspec

    key = fill(folder := tmp_path / "ledger")
    for name in removed:
        (folder / name).unlink()
    archive = shutil.make_archive(tmp_path / "ledger", "zip", tmp_path, "ledger")
    fsspec.filesystem("memory").put(str(folder), f"/{tmp_path.name}", recursive=True)
    for evidence in (folder, archive, f"memory://{tmp_path.name}"):
        assert verify(evidence, keys=[key]).counts[code] == 1


def test_an_archive_of_other_files_is_not_a_ledger(tmp_path):
    with zipfile.ZipFile(tmp_path / "accounts.zip", "w") as archive:
        archive.writestr("ledger.json", "{}")
        archive.writestr("journal", "")
    with pytest.raises(InputError, match="not a ledger"):
        open_ledger(archive.filename)
