name: member-of-kind-rejected
description: Claude Code's Monitor runs a command, so a policy for the kind `shell` covers it.
requirements: [KIND-1]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [shell]
action:
  tool: {name: tool, capability: claude-code.monitor}
  arguments: {"command": "make"}
expect:
  conformance_level: 4
  failures: []
