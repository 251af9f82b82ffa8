name: grant-that-names-secret-ignored
description: A rule for secrets yields only to a higher priority, or to a grant of its own priority that names the secret.
requirements: [SBX-41, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "/**", permission: write}
        - {pattern: "*.pem", permission: none, secret: key, also: [".aws/"]}
        - {pattern: "/tls/*.PEM", permission: read}
        - {pattern: "/src/**", permission: write}
        - {pattern: "/high/**", permission: read, priority: 1}
        - {pattern: /low/a.pem, permission: read, priority: -1}
        - {pattern: /.aws/config, permission: read}
        - {pattern: /h/.aws/, permission: view}
        - {pattern: "/v/**", permission: view}
        - {pattern: ca.pem, permission: write}
        - {pattern: /d/a.pem/, permission: write}
        - {pattern: /e/x.pem, permission: read}
        - {pattern: "/e/*.pem", permission: view}
        - {pattern: /n/a.pem, permission: none}
        - {pattern: "/q/**/[*].pem", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: tls/a.PEM}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: high/a.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".aws/config"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: h/.aws/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: ca.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: v/ca.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: e/x.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "q/*.pem"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: tls/a.PEM}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: src/a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: low/a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ".aws/credentials"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: h/.aws/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: v/ca.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: v/a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: n/a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: ".aws/config"}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
