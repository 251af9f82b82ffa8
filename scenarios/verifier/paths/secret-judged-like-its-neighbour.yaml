name: secret-judged-like-its-neighbour
description: Names that are secrets by their ending stand among names that are not.
requirements: [SBX-41, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "**", permission: read}
        - {pattern: "*.pem", permission: none, secret: key, also: ["*.a.key", "/t/*/x*y.der"]}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a.txt}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: t/u/a.txt}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b.a.key}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: t/u/x-y.der}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
