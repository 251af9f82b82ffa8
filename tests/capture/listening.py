"""Runs `agentboundary mcp --listen`."""

import subprocess
import sys
from contextlib import contextmanager

PROXY = [sys.executable, "-m", "agentboundary", "mcp"]


@contextmanager
def listening(*options, command=PROXY, **how):
    """Yields the proxy's URL."""
    with subprocess.Popen(
        [*command, *options, "--listen", "0"], stderr=subprocess.PIPE, text=True, **how
    ) as proxy:
        try:
            while "listening on" not in (line := proxy.stderr.readline()):
                assert line
            yield line.split()[-1]
        finally:
            proxy.terminate()
            notices = proxy.stderr.read()
            print(notices)
    assert (proxy.returncode, "Traceback" in notices) == (143, False)
