"""Has Codex trust the hook, without which it skips the hook in silence. Codex edits its own config.toml."""

import json
import subprocess
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentboundary._version import __version__
from agentboundary.capture.hooks.trial import PATIENCE_SECONDS, HookNotRunning, end_group, started


def trust_hooks(program: str, commands: Collection[str], folder: Path) -> None:
    """Trusts and enables the hooks that have exactly those commands, as Codex finds them from that folder."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started([program, "app-server"], cwd=folder, **pipes) as server:
        timer = threading.Timer(PATIENCE_SECONDS, end_group, [server])
        timer.start()
        try:
            _ask(server, "initialize", {"clientInfo": {"name": "agentboundary", "version": __version__}})
            trust = {
                hook["key"]: {"trusted_hash": hook["currentHash"], "enabled": True}
                for hook in _listed(server, commands, folder)
                if not _will_run(hook)
            }
            if trust:
                edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
                _ask(server, "config/batchWrite", {"edits": [edit], "reloadUserConfig": True})
            hooks = _listed(server, commands, folder)
        except (LookupError, TypeError, ValueError, OSError) as error:
            raise HookNotRunning(f"Codex could not be asked to trust it ({error!r:.200})") from None
        finally:
            timer.cancel()
    if not hooks:
        raise HookNotRunning("Codex does not list it. Does Codex read that file? It takes no comments there")
    if not all(map(_will_run, hooks)):
        raise HookNotRunning("Codex does not list it as trusted and enabled. See /hooks in Codex")


def _will_run(hook: dict[str, Any]) -> bool:
    return bool(hook["enabled"] and hook["trustStatus"] == "trusted")


def _listed(server: "subprocess.Popen[bytes]", commands: Collection[str], folder: Path) -> list[Any]:
    [listing] = _ask(server, "hooks/list", {"cwds": [str(folder)]})["data"]
    return [hook for hook in listing["hooks"] if hook.get("command") in commands]


def _ask(server: "subprocess.Popen[bytes]", method: str, params: dict[str, Any]) -> Any:
    assert server.stdin and server.stdout
    server.stdin.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")
    server.stdin.flush()
    for line in server.stdout:
        with suppress(json.JSONDecodeError):
            if (reply := json.loads(line)).get("id") == method:
                if "error" in reply:
                    raise ValueError(reply["error"]["message"])
                return reply["result"]
    raise ValueError(f"no answer to {method}")
