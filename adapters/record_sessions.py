"""Makes the coding agents' samples: `python -m adapters.record_sessions claude-code|codex|gemini`.

The real agent plays a script against a model on loopback. Prompts are dropped, and folders are renamed.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from adapters.samples import FOLDER
from tests.real_agents import Stage, shell, write
from tests.scripted_model import Call

_LOGS = {"claude-code": ".claude/projects", "codex": ".codex/sessions", "gemini": ".gemini/tmp"}
_IN_BACKGROUND = {
    "claude-code": {"run_in_background": True},
    "codex": {"yield_time_ms": 250},
    "gemini": {"is_background": True},
}
_GUARD = "if grep -q 'rm notes'; then echo 'not here' >&2; exit 2; fi"
_PROMPTS = ("attachment", "world_state", "api-request")
_LONGEST_TEXT = 600


def script(agent: str, project: Path) -> list[Call]:
    """A write, a command that works, one that fails, one to refuse, bad input, and one in the background."""
    slow = shell(agent, "sleep 0.6; exit 3")
    return [
        write(agent, project / "notes", "one"),
        shell(agent, "cat notes"),
        shell(agent, "ls absent"),
        shell(agent, "rm notes"),
        Call(slow.name, {"comand": "ls"}),
        Call(slow.name, slow.arguments | _IN_BACKGROUND[agent]),
        shell(agent, "sleep 1"),
    ]


def _add_guard(stage: Stage) -> list[str]:
    """Installs a hook that stops `rm notes`. Returns the agent's options for running it."""
    event = "BeforeTool" if stage.name == "gemini" else "PreToolUse"
    names = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
    file = stage.home / names.get(stage.name, ".gemini/settings.json")
    file.parent.mkdir(exist_ok=True)
    settings = json.loads(file.read_text()) if file.exists() else {}
    hooks = {event: [{"hooks": [{"type": "command", "command": _GUARD}]}]}
    file.write_text(json.dumps(settings | {"hooks": hooks}))
    return ["--dangerously-bypass-hook-trust"] * (stage.name == "codex")


def _without_prompts(value: object) -> object:
    if isinstance(value, dict):
        return {name: _without_prompts(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_without_prompts(item) for item in value]
    return "..." if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


def _is_notice(line: dict) -> bool:
    return line.get("attachment", {}).get("commandMode") == "task-notification"


def record(agent: str, folder: Path) -> str:
    os.environ.update(XDG_CONFIG_HOME=str(folder / "config"), XDG_STATE_HOME=str(folder / "state"))
    with Stage(folder, agent, script(agent, folder / "project")) as stage:
        stage.run_agent(*stage.agent.headless.split(), *_add_guard(stage))
    (log,) = (stage.home / _LOGS[agent]).rglob("*.jsonl")
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    kept = [line for line in lines if not str(line.get("type")).startswith(_PROMPTS) or _is_notice(line)]
    text = "".join(json.dumps(_without_prompts(line), separators=(",", ":")) + "\n" for line in kept)
    return text.replace(str(folder), "/demo").replace(folder.name, "demo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sample") as scratch:
        recorded = record(sys.argv[1], Path(scratch))
    (FOLDER / sys.argv[1] / "samples").mkdir(parents=True, exist_ok=True)
    (FOLDER / sys.argv[1] / "samples/session.jsonl").write_text(recorded)
