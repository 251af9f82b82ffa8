name: exception-of-one-secret-uncovers-another
description: One rule for secrets makes an exception of a folder, in which another hides a file.
requirements: [SBX-7, SBX-41]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "**", permission: read}
        - {pattern: "*key*.old", permission: none, secret: key, unless: [docs/]}
        - {pattern: /docs/token, permission: none, secret: token}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "docs/my-key-1.old"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "token"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "docs/token"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "src/my-key-1.old"}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
