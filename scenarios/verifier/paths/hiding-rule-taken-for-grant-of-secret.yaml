name: hiding-rule-taken-for-grant-of-secret
description: A grant names a secret, inside a folder that is granted within a hidden one.
requirements: [SBX-7, SBX-41]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "*.pem", permission: none, secret: key}
        - {pattern: /src/, permission: none}
        - {pattern: /src/tls/, permission: read}
        - {pattern: ca.pem, permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "src/tls/ca.pem"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "src/tls/a.pem"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "src/ca.pem"}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
