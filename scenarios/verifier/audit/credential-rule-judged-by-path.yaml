name: credential-rule-judged-by-path
description: The rule hides the file only while it holds a credential, so the read without a guard is allowed.
requirements: [SBX-41, SBX-42]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "**/*", permission: read}
        - {pattern: .npmrc, permission: none, secret: registry, if_credential: true}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: .npmrc}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: .npmrc, guard: credential}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
