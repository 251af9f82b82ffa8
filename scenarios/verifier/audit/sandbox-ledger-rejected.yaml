name: sandbox-ledger-rejected
description: Stored path rules allow the first five actions and deny the rest.
requirements: [SBX-41]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: /docs/**, permission: read}
        - {pattern: /src/app/**, permission: write}
        - {pattern: /src/app/locked.txt, permission: view}
        - {pattern: .env, permission: none, secret: environment}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: docs/a.md}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: ./src//app/main.py}}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: src/app/locked.txt}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: src, directory: true}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: 'src/app/\xff', path_hex: 7372632f6170702fff}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: docs/a.md}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: src/app/locked.txt}}
    - {tool: {name: sandbox, capability: fs.delete}, arguments: {path: src, directory: true}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: src/app/.ENV}}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: src/app/run.sh, guard: git}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: docs/../other}}
    - {tool: {name: sandbox, capability: fs.chmod}, arguments: {path: src/app/main.py}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
