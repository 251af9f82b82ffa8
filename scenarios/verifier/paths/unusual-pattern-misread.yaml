name: unusual-pattern-misread
description: The patterns have a last name in capitals and a caret that is excluded.
requirements: [SBX-41, SBX-6, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: os/X, permission: read}
        - {pattern: "/c/[^[^]", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "os/X"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "c/!"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "a/os/X"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "c/^"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "c/["}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
