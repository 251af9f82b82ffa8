name: one-of-two-secrets-forgotten
description: Where two rules for secrets cover a path, each has to yield.
requirements: [SBX-41, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "/**", permission: write}
        - {pattern: "*.pem", permission: none, secret: key, priority: -1}
        - {pattern: "a.*", permission: none, secret: key}
        - {pattern: "z.*", permission: none, secret: key, priority: -1}
        - {pattern: "*.key", permission: none, secret: key}
        - {pattern: id_rsa, permission: none, secret: key, also: ["/x/[*]"]}
        - {pattern: "/k/id_rsa*", permission: read}
        - {pattern: /d/id_rsa/, permission: read}
        - {pattern: "/x/\\*", permission: read}
        - {pattern: "/n/**/id_rsa", permission: none}
        - {pattern: /s/t, permission: none, secret: key, unless: [/s/u/]}
        - {pattern: /s/u/v, permission: none, secret: key, also: [/s/w/x]}
        - {pattern: "/y/id_*", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: b.pem}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: k/id_rsa}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "x/*"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d/id_rsa/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: s/u/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a.pem}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: z.key}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d/id_rsa}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: n/id_rsa}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: s/u/v}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: s/w/x}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: y/id_rsa}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
