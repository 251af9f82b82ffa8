name: erased-arguments-linger
description: One action's arguments are erased whole, and one value of another's. The rest stays.
requirements: [PRV-9, PRV-11]
level: 3
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        private: [email]
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, email: ann@example.test}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, email: bo@example.test}}
    - erase: {action: 1}
      level: 2
      lacks: [A-1042, ann@example.test]
      holds: {arguments.jsonl: bo@example.test}
    - erase: {action: 2, fields: [email]}
      level: 2
      lacks: [bo@example.test]
      holds: {arguments.jsonl: A-1043}
expect: {}
