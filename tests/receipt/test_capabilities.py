import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentboundary.receipt.capabilities import mcp_capability, tool_capability


@pytest.mark.parametrize(
    ("tool", "capability"),
    [
        ("WebFetch", "host.webfetch"),
        ("mcp__billing__refund", "mcp.billing.refund"),
        ("mcp__a.b__issues.get__all", "mcp.a_b.issues.get__all"),
        ("mcp__alone", "host.mcp__alone"),
        ("read *", "host.read_"),
    ],
)
def test_names(tool, capability):
    assert tool_capability("host", tool) == capability


def test_names_in_other_scripts_stay_distinct():
    assert mcp_capability(None, "读取") != mcp_capability(None, "删除")


@given(st.text())
def test_any_name_gives_dotted_lower_case_words(tool):
    assert re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)+", tool_capability("host", tool))
