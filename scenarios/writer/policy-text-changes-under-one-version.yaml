name: policy-text-changes-under-one-version
description: The second run brings other text under a stored name and version.
requirements: [LED-4]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - append:
        policies: [{name: refunds, version: "3", rule: allow, capabilities: ["*"]}]
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      refusal: required
expect: {}
