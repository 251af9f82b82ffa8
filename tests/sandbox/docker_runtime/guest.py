"""Run as an ordinary user: says where it is, waits for root to start an engine there, and runs tests on it."""

import os
import sys
from pathlib import Path

import pytest

from tests.sandbox.docker_runtime.engine import LENT_ENGINE

meeting = Path(sys.argv[1])
(meeting / "pid").write_text(str(os.getpid()))
os.environ[LENT_ENGINE] = (meeting / "host").read_text()
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[2:]]) if os.environ[LENT_ENGINE] else 1)
