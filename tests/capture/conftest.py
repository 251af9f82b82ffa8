import pytest

from tests.capture.evidence import write_policies
from tests.capture.wire import Wire


@pytest.fixture
def proxy(tmp_path):
    """Starts a proxy with those policy entries, or in observe-only mode if there are none."""
    wires = []

    def start(*entries, options=()):
        mode = ["--policies", write_policies(tmp_path, *entries)] if entries else ["--observe"]
        wires.append(Wire(tmp_path, *mode, *options))
        return wires[-1]

    yield start
    for wire in wires:
        wire.release()
