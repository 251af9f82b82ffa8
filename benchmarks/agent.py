"""What `agentboundary agent` adds to an agent's start, and to each of its tool calls."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds

TITLE = "Coding agents"
METHOD = """
Medians, with a script for Claude Code, the starter policy, and a key for an HTTPS host. The start is the whole
command around a script that ends at once, so it includes the exit. For a call, the script runs the installed hook
through a shell, before and after, as Claude Code does.
"""

AGENT = """#!/usr/bin/env python3
import json, statistics, subprocess, sys, time
hooks, times = json.load(open("/etc/claude-code/managed-settings.json"))["hooks"], []
for number in range(int(sys.argv[1])):
    event = {"session_id": "s", "tool_name": "Bash", "tool_use_id": str(number), "tool_input": {"command": "ls"}}
    start = time.perf_counter()
    for name in ("PreToolUse", "PostToolUse"):
        payload = json.dumps(event | {"hook_event_name": name}).encode()
        subprocess.run(hooks[name][0]["hooks"][0]["command"], shell=True, input=payload, check=True)
    times.append(time.perf_counter() - start)
print(statistics.median(times))
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    (project := scratch / "project").mkdir()
    (scratch / "bin").mkdir()
    (program := scratch / "bin" / "claude").touch(0o755)
    environment = os.environ | {
        "PATH": f"{program.parent}:{os.environ['PATH']}",
        "ANTHROPIC_API_KEY": "made-up-key",
        "ANTHROPIC_BASE_URL": "https://model.invalid",
    }
    command, options = [OUR_COMMAND, "agent", "claude"], {"cwd": project, "env": environment, "input": b""}

    program.write_text("#!/bin/sh\n")
    start = wall_seconds(command, 9, **options)
    yield Figure("Start and end `agent`", f"{start:.2f} s", "", "")

    program.write_text(AGENT)
    calls = str(max(20, round(200 * scale)))
    call = float(subprocess.run([*command, "--", calls], capture_output=True, check=True, **options).stdout)
    yield Figure("All hook events of one call", f"{call * 1000:.1f} ms", "", "")
