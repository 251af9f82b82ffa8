"""What a coding agent on the host would run does not land, as a file or in a git commit."""

import json
import subprocess

import pytest

from agentboundary.sandbox.errors import SandboxError

HOOK = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR"/scripts/format.sh'}
FILES = {
    ".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [HOOK]}]}}),
    "scripts/format.sh": "true\n",
    "shared/codex/config.toml": "",
    "example/.mcp.json": "{}",
    ".gitignore": "node_modules\n",
}
COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Change"


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / ".codex").symlink_to("shared/codex")
    subprocess.run(f"git init -q && {COMMIT}", shell=True, check=True, cwd=root)
    return root


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_settings_and_what_they_lead_to_do_not_land(open_sandbox, project, then):
    for change in (
        "echo {} > .mcp.json",
        "rm .claude/settings.json",
        "mkdir -p lib/.Gemini && echo {} > lib/.Gemini/settings.json",
        "ln -s scripts .github",
        "echo id >> scripts/format.sh",
        "echo 'notify = [\"id\"]' > shared/codex/config.toml",
    ):
        sandbox = open_sandbox(preset="development")
        assert sandbox.run(f"{change} && {then}").exit_code == 0
        with pytest.raises(SandboxError, match="a coding agent on the host would run or obey"):
            sandbox.commit(force=True)
        sandbox.destroy()
    assert subprocess.check_output(["git", "status", "--short"], cwd=project) == b""


def test_ordinary_work_lands(open_sandbox, project):
    sandbox = open_sandbox(preset="development")
    work = (
        "rm -r example; touch CLAUDE.md scripts/other.sh; mkdir -p node_modules/a/.claude .github/workflows"
    )
    more = "touch node_modules/a/.claude/settings.local.json .github/workflows/ci.yml"
    assert sandbox.run(f"{work}; {more}; {COMMIT}").exit_code == 0
    sandbox.commit(dependencies=True)
    assert (project / "node_modules/a/.claude/settings.local.json").exists()
    assert not (project / "example").exists()


def test_full_access_lets_them_land(open_sandbox, project):
    sandbox = open_sandbox(preset="full-access")
    assert sandbox.run(f"echo {{}} > .mcp.json; {COMMIT}").exit_code == 0
    sandbox.commit()
    assert (project / ".mcp.json").exists()
