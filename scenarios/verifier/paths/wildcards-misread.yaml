name: wildcards-misread
description: Each rule uses one piece of gitignore syntax.
requirements: [SBX-41, SBX-6]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "/a/x?z", permission: read}
        - {pattern: "/b/[a-c]1", permission: read}
        - {pattern: "/c/[!a]", permission: read}
        - {pattern: "/d/[^a]", permission: read}
        - {pattern: "/e/\\*", permission: read}
        - {pattern: "/f/ab*ba", permission: read}
        - {pattern: "/g/a*b*c", permission: read}
        - {pattern: "/h/a**b", permission: read}
        - {pattern: "\\#i", permission: read}
        - {pattern: "/j/k\\ ", permission: read}
        - {pattern: "/l/[]]", permission: read}
        - {pattern: "/m/[a-a]\\?", permission: read}
        - {pattern: "/n/*.c", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/xyz}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b/c1}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: c/b}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d/b}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "d/^"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "e/*"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: f/abba}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: f/ab-ba}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: g/a-b-c}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: h/a-b}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "x/#i"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "j/k "}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "l/]"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "m/a?"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: n/.c}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/xz}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/x/z}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b/d1}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: c/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: d/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: e/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: f/aba}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: g/a-c}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: h/a/b}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: j/k}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: m/ab}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: n/x/a.h}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: N/a.c}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: n/a.C}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
