name: unreadable-command-taken-for-empty
description: Each call lacks what its variable is read from, so the policy denies.
requirements: [KIND-2, COND-4]
setup:
  policies:
    - {name: tools, version: '1', rule: allow, kinds: [shell, file-write, file-read], when: size(command) + size(paths) >= 0}
log:
  actions:
    - {tool: {name: agent, capability: codex.bash}, arguments: {ws: x}}
    - {tool: {name: agent, capability: claude-code.monitor}, arguments: {}}
    - {tool: {name: agent, capability: codex.bash}, arguments: {command: [ls]}}
    - {tool: {name: agent, capability: claude-code.write}, arguments: {}}
    - {tool: {name: agent, capability: claude-code.read}, arguments: {path: 1}}
    - {tool: {name: agent, capability: codex.apply_patch}, arguments: {path: a}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
