name: false-decision-hides-unlisted-approver
description: The receipt records another decision than its policy gives, and an approver whom that policy does not list.
requirements: [ERR-8, VER-11]
role: verifier
setup:
  policies:
    - {name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund], approvers: [{id: 'user:controller'}]}
  approvals: [{capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z'}]
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH, LEVEL_4_UNAUTHORIZED_APPROVER]
