name: own-policy-excuses-other-version
description: The approved set has this policy of the sandbox, in another version.
requirements: [LOG-14]
setup:
  policies: [{name: sandbox.commands, version: '1', rule: allow, capabilities: [sandbox.exec]}]
log:
  actions:
    - tool: {name: billing, capability: sandbox.exec}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.commands, version: '2', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
