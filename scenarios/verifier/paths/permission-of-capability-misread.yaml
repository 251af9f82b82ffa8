name: permission-of-capability-misread
description: Each capability needs its own permission, and a folder has the highest of what it may hold.
requirements: [SBX-41, SBX-8]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: /v, permission: view}
        - {pattern: /r, permission: read}
        - {pattern: "/w/x/**", permission: write}
        - {pattern: "/n/**", permission: none, priority: 1}
        - {pattern: /n/a/b, permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: v}, decision: allow}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: v, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: r}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: w/x/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.delete}, arguments: {path: w/x/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.delete}, arguments: {path: w/x, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: w, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: w, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: ".", directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: other}, decision: deny}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: other, directory: true}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: v}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: r}, decision: deny}
    - {tool: {name: sandbox, capability: fs.delete}, arguments: {path: r}, decision: deny}
    - {tool: {name: sandbox, capability: fs.delete}, arguments: {path: w, directory: true}, decision: deny}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: w}, decision: deny}
    - {tool: {name: sandbox, capability: fs.list}, arguments: {path: n, directory: true}, decision: deny}
    - {tool: {name: sandbox, capability: fs.chmod}, arguments: {path: w/x/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: 7}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: r, path_hex: 7}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: r, path_hex: "7"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: w, directory: 1}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
