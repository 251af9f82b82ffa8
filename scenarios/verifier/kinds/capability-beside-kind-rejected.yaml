name: capability-beside-kind-rejected
description: A policy with kinds still covers its own capabilities, whose command and paths are empty.
requirements: [KIND-1, KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [shell]
      capabilities: [mcp.store.*]
      when: "command == '' && size(paths) == 0"
action:
  tool: {name: tool, capability: mcp.store.get}
  arguments: {"command": "make", "path": "a"}
expect:
  conformance_level: 4
  failures: []
