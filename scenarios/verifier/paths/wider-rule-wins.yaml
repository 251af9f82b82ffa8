name: wider-rule-wins
description: Priority decides first, then the narrower rule, and then the stricter.
requirements: [SBX-41, SBX-7]
setup:
  policies:
    - name: sandbox.paths
      version: "1"
      capabilities: ["fs.*"]
      paths:
        - {pattern: "*", permission: none}
        - {pattern: "/a/**", permission: view}
        - {pattern: "/a/b/**", permission: write}
        - {pattern: "*.key", permission: none}
        - {pattern: /a/b/ok.key, permission: read}
        - {pattern: "/c/**/*", permission: none}
        - {pattern: "/c/*.md", permission: read}
        - {pattern: "/p/**", permission: read, priority: 1}
        - {pattern: /p/q, permission: write}
        - {pattern: /low, permission: write, priority: -1}
        - {pattern: "*.txt", permission: write}
        - {pattern: /s, permission: none, type: directory}
        - {pattern: "/s/[*]", permission: read}
        - {pattern: /t/u, permission: read}
        - {pattern: /t/u, permission: write, type: file}
        - {pattern: "**/v/**", permission: none}
        - {pattern: "**/v/w/**", permission: read}
        - {pattern: "/x/y/**", permission: view}
        - {pattern: "/x/*/z/**", permission: read}
log:
  actions:
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: a/b/c}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/b/ok.key}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: c/a.md}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: p/a.key}, decision: allow}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: a.txt}, decision: allow}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: a/a.txt}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: "s/*"}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: t/u}, decision: allow}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/c}, decision: deny}
    - {tool: {name: sandbox, capability: fs.stat}, arguments: {path: a/b/c.key}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: a/b/ok.key}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: p/q}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: low}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: a/a.txt}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: s/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.write}, arguments: {path: t/u}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: v/w/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: x/y/z/a}, decision: deny}
    - {tool: {name: sandbox, capability: fs.read}, arguments: {path: c/a.txt}, decision: deny}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
