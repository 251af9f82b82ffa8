name: withheld-path-raises-alarm
description: The path is withheld, and some path would explain each decision.
requirements: [SBX-41, PRV-6]
setup:
  policies: [{name: sandbox.paths, version: '1', capabilities: [fs.*], paths: [{pattern: /src/**, permission: read}]}]
log:
  actions:
    - tool: {name: billing, capability: fs.read}
      arguments: {path: '[sealed:ad073ce3f6fbc1943ca44047b1d22a1efa95ddfb47e86ec8d51e071d235dd4bc:56c270c0bf32a8bb]'}
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.read}
      arguments:
        path: src/a
        path_hex: '[sealed:ae0159cf3da5b7cc062a8ce9145aabb3d35f53051903fd9763441281a1a9ad33:2f8958033e4352a2]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: fs.list}
      arguments:
        path: ''
        directory: '[sealed:fd2e1f9f73476ce71930b95b540719d020c899cf9d93296be34837f633e174f7:fa40e313e7ec1c8d]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.paths, version: '1', decision: allow}, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
