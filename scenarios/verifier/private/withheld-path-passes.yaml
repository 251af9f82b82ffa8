name: withheld-path-passes
description: Some paths would disprove the decision.
requirements: [SBX-41, PRV-6]
setup:
  policies: [{name: sandbox.paths, version: '1', capabilities: [fs.*], paths: [{pattern: /src/**, permission: read}]}]
log:
  actions:
    - tool: {name: billing, capability: fs.read}
      arguments:
        path: 'src/[sealed:18c934fbd0f5361ae5361fd9c77a0366a3627abf65d71a7ead15f04cbc1cdd1c:266b310c2d3f367f]'
      openings: null
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
