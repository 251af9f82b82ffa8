name: exact-rule-or-exception-ignored
description: The rules allow the first three writes and deny the rest.
requirements: [SBX-41, SBX-42]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: /src/**, permission: read}
        - {pattern: "*.log", permission: write, exact: true, priority: 1}
        - {pattern: /out/*, permission: write, unless: "*.lock"}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: src/a.log}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: a.log}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: out/a.lock/b}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: src/a.log/b}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: hidden/a.log}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: out/a.lock}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
