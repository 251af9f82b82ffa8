name: depth-of-pattern-misread
description: Patterns with and without an anchor, with ** in each place, and for folders only.
requirements: [SBX-41, SBX-6]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: top/a, permission: read}
        - {pattern: name, permission: read}
        - {pattern: "/b/**/c", permission: read}
        - {pattern: "/d/**", permission: read}
        - {pattern: out/, permission: read}
        - {pattern: "**/e/f", permission: read}
        - {pattern: "/g/**/**/h", permission: read}
        - {pattern: "/i/*/j", permission: read}
        - {pattern: "/k/**/*", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: top/a}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/y/name}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: name/x}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b/c}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b/x/y/c}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d/x/y}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/out/y}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: e/f}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/e/f}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: g/h}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: i/x/j}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: k/x}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "./top//a"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/top/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: names}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b/x}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/out}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: e/x/f}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: i/j}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: i/x/y/j}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: k}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: top/x/../a}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
