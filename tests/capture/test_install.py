import json
import os
import stat

import pytest
from hypothesis import given
from hypothesis import settings as configured
from hypothesis import strategies as st

from agentboundary.capture.hooks.dialects import AGENTS
from agentboundary.capture.hooks.install import merged_settings
from agentboundary.capture.hooks.settings import forwarding_command, hook_settings
from agentboundary.capture.hooks.settings_file import SettingsText

THEIRS = {"type": "command", "command": "lint // not a comment, ]"}
EARLIER = {
    "type": "command",
    "command": "/usr/bin/python -P -m agentboundary hook claude-code --observe || exit 2",
}
COMMENTED = (
    """\ufeff// mine
{
\t"theme": "dárk", /* "hooks": 1 */
\t"hooks": {
\t\t"PreToolUse": [
\t\t\t{"matcher": "Bash", "hooks": [THEIRS, EARLIER]} // lint first
\t\t],
\t\t"PostToolBatch": [{"hooks": [EARLIER]}],
\t\t"Stop": [ /* none yet */ ],
\t},
\t"limit": 1.50e3 // last
}
""".replace("THEIRS", json.dumps(THEIRS))
    .replace("EARLIER", json.dumps(EARLIER))
    .replace("\n", "\r\n")
)


def settings(agent="claude-code", url="unix:/a"):
    return hook_settings(agent, forwarding_command(agent, url, 300))


def test_comments_line_ends_and_other_hooks_stay_and_an_earlier_hook_goes():
    merged = merged_settings(COMMENTED, settings())
    assert merged.startswith('\ufeff// mine\r\n{\r\n\t"theme": "dárk", /* "hooks": 1 */\r\n')
    assert all(kept in merged for kept in ("// lint first", "/* none yet */", '"limit": 1.50e3 // last'))
    assert "\n" not in merged.replace("\r\n", "")
    wanted = settings()["hooks"]
    before = [{"matcher": "Bash", "hooks": [THEIRS]}, *wanted["PreToolUse"]]
    assert SettingsText(merged).value["hooks"] == wanted | {"PreToolUse": before, "PostToolBatch": []}


VALUES = st.recursive(st.none() | st.text('a"\\/*,]} \n', max_size=6), st.lists, max_leaves=4)
GROUPS = st.lists(
    st.builds(lambda hooks: {"hooks": hooks}, st.lists(st.sampled_from([THEIRS, EARLIER]), min_size=1))
)


@configured(max_examples=40)
@given(
    agent=st.sampled_from(list(AGENTS)),
    others=st.dictionaries(st.text('ab"/', max_size=3), VALUES, max_size=3),
    hooks=st.none() | st.dictionaries(st.sampled_from(["SessionStart", "PreToolUse", "Other"]), GROUPS),
    indent=st.sampled_from([None, 0, 2, "\t"]),
)
def test_merging_loses_nothing_and_can_be_repeated(agent, others, hooks, indent):
    text = json.dumps(others | ({} if hooks is None else {"hooks": hooks}), indent=indent)
    first = merged_settings(text, settings(agent, "unix:/old"))
    merged = merged_settings(first, wanted := settings(agent))
    assert merged_settings(merged, wanted) == merged
    value = json.loads(merged)
    assert {name: value[name] for name in others} == others
    for event, entries in value["hooks"].items():
        ours = wanted["hooks"].get(event, [])
        assert [entry for entry in entries if entry in ours] == ours
        earlier = [hook for entry in (hooks or {}).get(event, ()) for hook in entry["hooks"]]
        rest = [hook for entry in entries if entry not in ours for hook in entry["hooks"]]
        assert rest == [THEIRS] * earlier.count(THEIRS)


@pytest.fixture
def install(cli, tmp_path):
    def run(*options):
        without_agents = os.environ | {"HOME": str(tmp_path), "PATH": str(tmp_path), "GEMINI_CLI_HOME": ""}
        return cli("hook", "gemini", "--install", *options, env=without_agents)

    return run


def test_a_linked_file_keeps_its_link_and_mode_and_an_unchecked_hook_is_no_success(install, tmp_path):
    (real := tmp_path / "dotfile").write_text("// only a comment")
    real.chmod(0o640)
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/settings.json").symlink_to(real)
    done = install("--observe")
    assert (done.returncode, "was not checked" in done.stderr) == (3, True)
    assert "BeforeTool" in SettingsText(real.read_text()).value["hooks"]
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert "already in" in install("--observe").stderr


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b'{\n"a": }', ["--observe"], "line 2"),
        (b'{"hooks": {"BeforeTool": {}}}', ["--observe"], "must be a list"),
        ("{}".encode("utf-16"), ["--observe"], "UTF-8"),
        (b"{}", ["--policies", "absent.yaml"], "absent.yaml"),
        (b"{}", ["--recorder", "http://example.com"], "on loopback"),
        (b"{}", ["--recorder", "unix:absent", "--observe"], "cannot go with --recorder"),
    ],
    ids=range(6),
)
def test_a_mistake_leaves_the_settings_alone(install, tmp_path, content, options, message):
    (file := tmp_path / "settings.json").write_bytes(content)
    done = install(*options, "--settings", file)
    assert (done.returncode, message in done.stderr, file.read_bytes()) == (2, True, content), done.stderr
