"""The account that this process runs as."""

import os
import sys

if sys.platform != "win32":
    import pwd


def login_name() -> str:
    """Returns the login name from the account database, since anyone can set $USER."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid-{os.getuid()}"
