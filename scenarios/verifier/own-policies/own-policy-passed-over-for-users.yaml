name: own-policy-passed-over-for-users
description: The sandbox's policy comes first and matches, so the user's did not decide.
requirements: [LOG-14, LOG-10]
setup:
  policies:
    - {name: sandbox.network, version: '1', rule: allow, capabilities: [net.connect]}
    - {name: hosts, version: '1', rule: allow, capabilities: [net.connect]}
log:
  actions:
    - tool: {name: billing, capability: net.connect}
      inject:
        - {op: mutate_field, path: policy, value: {name: hosts, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
