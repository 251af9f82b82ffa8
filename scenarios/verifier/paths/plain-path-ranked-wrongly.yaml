name: plain-path-ranked-wrongly
description: A plain path, however it is spelt, is narrower than a pattern that matches it.
requirements: [SBX-41, SBX-7, SBX-42]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "*.md", permission: none}
        - {pattern: /a.md, permission: read, type: file}
        - {pattern: /b.md, permission: read, exact: true}
        - {pattern: "/\\*.md", permission: read}
        - {pattern: "/[?]", permission: write}
        - {pattern: "/?", permission: none}
        - {pattern: /c/, permission: none}
        - {pattern: /c/d, permission: write, type: file}
        - {pattern: /e/, permission: none}
        - {pattern: /e, permission: write}
        - {pattern: "/ff/**/*", permission: none}
        - {pattern: "/ff/g*", permission: read}
        - {pattern: "**/*/", permission: view, priority: -1}
        - {pattern: out/, permission: read, exact: true, priority: 1}
        - {pattern: "/h*/", permission: read, exact: true}
        - {pattern: "/[!^]x", permission: read}
        - {pattern: "/[x[^]y", permission: read}
        - {pattern: /aX, permission: none}
        - {pattern: "aX/**", permission: read}
        - {pattern: "/i*k*i", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a.md}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: b.md}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "*.md"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: "?"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: c/d}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ff/g1}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: out, directory: true}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: bx}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "^y"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: iki}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: c.md}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: e/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: out}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: hh}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "^x"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "!y"}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ik}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: ki}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
