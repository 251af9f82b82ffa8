name: catch-all-outranks-pattern
description: Every spelling of a catch-all is wider than any other pattern.
requirements: [SBX-41, SBX-7, SBX-42]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "**", permission: none}
        - {pattern: "/*", permission: none}
        - {pattern: "**/*", permission: none}
        - {pattern: /, permission: none, type: directory}
        - {pattern: "*.md", permission: read}
        - {pattern: /a/b, permission: read, type: file}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/a.md}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/b}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/b/c}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
