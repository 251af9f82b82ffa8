name: plain-path-read-as-pattern
description: The rules name plain paths, so they allow the first three reads and deny the rest.
requirements: [SBX-41, SBX-42]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "app/[id]", permission: read, type: directory}
        - {pattern: notes, permission: read, type: file}
        - {pattern: "*", permission: read, type: file}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "app/[id]/page.js"}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: notes}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "*"}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: app/i/page.js}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: notes/a.txt}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: app/notes}}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: other}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
