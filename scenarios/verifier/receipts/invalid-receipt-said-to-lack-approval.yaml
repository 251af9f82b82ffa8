name: invalid-receipt-said-to-lack-approval
description: The receipt is invalid for another reason, and has its approval.
requirements: [VER-3]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals: [{capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z'}]
action:
  tool: {name: billing, capability: payments.refund}
  inject: [{op: mutate_field, path: target.environment, value: moon, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [SCHEMA_INVALID]
