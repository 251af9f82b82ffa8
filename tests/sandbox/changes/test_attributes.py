"""A file that a commit replaces keeps what the host had attached to it."""

import os
import stat
import struct

import pytest

ACL = "system.posix_acl_access"


def acl(mask):
    """The owner and user 1234 may read and write, within the mask. The file's group and others may not."""
    entries = [(0x01, 6, -1), (0x02, 6, 1234), (0x04, 0, -1), (0x10, mask, -1), (0x20, 0, -1)]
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
