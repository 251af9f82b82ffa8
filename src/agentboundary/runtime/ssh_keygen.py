"""Signs with `ssh-keygen`, which reaches key files, ssh-agent and hardware tokens."""

import os
import subprocess
import sys

from agentboundary.errors import InputError
from agentboundary.tlog.approver_keys import NAMESPACE


def sign_with_ssh(statement: bytes, key_file: str | os.PathLike[str]) -> str:
    """Returns the signature. The file is a private key, or the public half of one that ssh-agent holds."""
    path = os.path.expanduser(key_file)
    # The statement takes standard input, and ssh-keygen would then look for a graphical passphrase prompt.
    prompt = {"SSH_ASKPASS_REQUIRE": "never"} if sys.stdin and sys.stdin.isatty() else {}
    command = ["ssh-keygen", "-q", "-Y", "sign", "-n", NAMESPACE, "-f", path]
    try:
        # A pipe, since another process could swap a file. Standard error carries "touch your key".
        done = subprocess.run(command, input=statement, stdout=subprocess.PIPE, env=prompt | dict(os.environ))
    except OSError as error:
        raise InputError(f"cannot run ssh-keygen: {error.strerror}. Install OpenSSH 8.2 or newer") from None
    if done.returncode:
        raise InputError(f"{path}: ssh-keygen could not sign with this key")
    return done.stdout.decode()
