name: withheld-value-hides-path-decision
description: The path is in clear, so the decision can be confirmed.
requirements: [SBX-41, PRV-6]
setup:
  policies: [{name: sandbox.paths, version: '1', capabilities: [fs.*], paths: [{pattern: /src/**, permission: read}]}]
log:
  actions:
    - tool: {name: billing, capability: fs.read}
      arguments:
        path: src/a
        note: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'
      openings: null
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
