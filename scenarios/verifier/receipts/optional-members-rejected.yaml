name: optional-members-rejected
description: A receipt with every optional member of v0.1 is valid.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - capability: payments.refund
      approver: {id: "user:finance-lead", display_name: Finance lead, role: finance}
      approved_at: "2026-06-15T14:21:08Z"
      context: by phone
action:
  tool: {name: billing, capability: payments.refund, version: "4.1"}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: human, id: "user:support-desk", display_name: Support desk}
  agent:
    framework: example-agents
    framework_version: "2.0"
    model: example-model
    model_version: "2026-03"
  target: {system: billing.test, environment: staging, resource_id: order/A-1042}
  inject: [{op: mutate_field, path: execution.error_code, value: none, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
