import os

import pytest

from agentboundary.ledger.opening import open_ledger
from tests.ledger.support import fill


@pytest.mark.parametrize("looks", [1, 2])
def test_an_anchors_file_that_appears_while_a_ledger_is_opened_is_no_error(tmp_path, monkeypatch, looks):
    fill(ledger := tmp_path / "ledger", 2)
    anchors, seen = ledger / "anchors" / "anchors.jsonl", []
    anchors.parent.mkdir(exist_ok=True)

    def watched(look):
        def look_and_then_create(path, **options):
            try:
                return look(path, **options)
            finally:
                if str(path) == str(anchors):
                    seen.append(path)
                    if len(seen) == looks:
                        anchors.write_bytes(b"")

        return look_and_then_create

    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    with open_ledger(ledger) as reader:
        assert len(list(reader.receipts())) == 2
    assert seen
