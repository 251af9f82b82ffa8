import re

from agentboundary import sandbox as api
from tests.sandbox.filesystem.mounted import write


def test_walking_skips_ignored_files_and_links(tmp_path, caplog):
    files = {
        "a.log": "1",
        "keep.log": "22",
        "src/b.py": "333",
        "node_modules/c": "",
        ".env": "",
        "big": "x" * 99,
    }
    write(tmp_path, files | {".gitignore": "\ufeff*.log\r\n# note\r\n\r\n!keep.log\r\n!.env\r\n"})
    (tmp_path / "link").symlink_to(tmp_path / ".env")
    assert api.parse_ignore_file(tmp_path / ".gitignore") == ["*.log", "!keep.log", "!.env"]
    assert dict(api.walk_directory(tmp_path, [".gitignore"], max_file_size=50)) == {
        "keep.log": b"22",
        "src/b.py": b"333",
    }
    assert "Skipped big" in caplog.text
    assert api.count_files(tmp_path, [".gitignore", "big"]) == (2, 5)
    assert ".env" in dict(api.walk_directory(tmp_path, include_default_ignores=False))


def test_names_and_sizes(tmp_path):
    assert [api.human_readable_size(size) for size in (5, 1536, 2**41)] == ["5.0 B", "1.5 KB", "2.0 TB"]
    assert api.generate_codebase_name(tmp_path / "app" / ".") == "app"
    assert re.fullmatch("user_[0-9a-f]{8}", api.generate_owner_id())


def test_a_user_with_no_account_has_an_owner_id(monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_234_567)  # as in a container that is run with --user
    assert re.fullmatch("user_[0-9a-f]{8}", api.generate_owner_id())
