"""Runs in the peer's environment: takes a command on each line of input, and answers with its time and output."""

import json
import os
import sys
import time

from sandlock import BranchAction, Sandbox

project = sys.argv[1]
system = [
    path for path in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/proc", "/dev") if os.path.exists(path)
]
# Naming a `workdir` turns copy-on-write on. By default each command's changes would land at its end.
sandbox = Sandbox(
    fs_readable=system,
    fs_writable=[project, "/dev/null"],
    workdir=project,
    cwd=project,
    on_exit=BranchAction.ABORT,
    clean_env=True,
    env={"PATH": os.defpath, "HOME": project, "LANG": "C.UTF-8"},
)
for line in sys.stdin:
    command = json.loads(line)
    start = time.perf_counter()
    result = sandbox.run(command)
    seconds = time.perf_counter() - start
    if not result.success:
        raise RuntimeError(f"{command} failed: {result.error or result.stderr}")
    print(json.dumps([seconds, result.stdout.decode(), result.stderr.decode()]), flush=True)
