"""A file that a commit replaces keeps what the host had attached to it."""

import os
import stat
import struct

import pytest

ACL = "system.posix_acl_access"


def acl(mask):
    """The owner and user 1234 may read and write, within the mask. The file's group and others may not."""
    return stored([(0x01, 6, -1), (0x02, 6, 1234), (0x04, 0, -1), (0x10, mask, -1), (0x20, 0, -1)])


def stored(entries):
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.parametrize(("script", "mode"), [("echo b >> shared", 0o660), ("chmod 640 shared", 0o640)])
def test_the_group_gains_no_rights_and_attributes_stay(open_sandbox, project, script, mode):
    (file := project / "shared").write_text("a\n")
    os.setxattr(file, ACL, acl(6))
    os.setxattr(file, "user.origin", b"kept")
    sandbox = open_sandbox()
    sandbox.run(script, raise_on_error=True)
    assert [change.path for change in sandbox.commit()] == ["shared"]
    assert (stat.S_IMODE(file.stat().st_mode), os.getxattr(file, ACL)) == (mode, acl(mode >> 3 & 7))
    assert os.getxattr(file, "user.origin") == b"kept"


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("mv team/shared moved", "moved"),
        ("echo b >> team/shared; mv team/shared moved", "moved"),
        ("mv team moved", "moved/shared"),
    ],
)
def test_the_group_gains_no_rights_to_a_renamed_file(open_sandbox, project, script, path):
    (project / "team").mkdir()
    (file := project / "team/shared").write_text("a\n")
    os.setxattr(file, ACL, acl(6))
    sandbox = open_sandbox()
    sandbox.run(script, raise_on_error=True)
    sandbox.commit()
    assert (stat.S_IMODE((project / path).stat().st_mode), file.exists()) == (0o600, False)


def test_a_user_whom_an_acl_shut_out_cannot_enter_the_renamed_folder(open_sandbox, project):
    (folder := project / "team").mkdir()
    (folder / "plan").write_text("a\n")
    entries = [(0x01, 7, -1), (0x02, 0, 1234), (0x04, 5, -1), (0x10, 5, -1), (0x20, 5, -1)]
    os.setxattr(folder, ACL, stored(entries))
    sandbox = open_sandbox()
    sandbox.run("mv team moved", raise_on_error=True)
    sandbox.commit()
    assert stat.S_IMODE((project / "moved").stat().st_mode) == 0o700
