import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.write_reference import PAGE, render


def test_the_reference_is_current():
    assert PAGE.read_text() == render(), "run: python scripts/write_reference.py"


@pytest.mark.parametrize(
    ("typed", "offered"), [("veri", "verify"), ("sandbox co", "commit"), ("verify --wo", "--workspace")]
)
def test_bash_completes_commands_and_options(typed, offered):
    script = f"""
        eval "$(_AGENTBOUNDARY_COMPLETE=bash_source agentboundary)"
        COMP_WORDS=(agentboundary {typed}) COMP_CWORD={len(typed.split())}
        _agentboundary_completion agentboundary
        echo "${{COMPREPLY[@]}}"
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True) == offered + "\n"
