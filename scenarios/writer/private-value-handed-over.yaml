name: private-value-handed-over
description: The policy and the tool get the true value. An export or a proof has it only when asked.
requirements: [PRV-1, PRV-3, PRV-8, LED-19, LED-20]
level: 2
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], when: "arguments.email.endsWith('.test')"}
writer:
  steps:
    - append:
        private: [email]
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, email: ann@example.test}}
      holds: {arguments.jsonl: "[sealed:"}
    - export: {arguments: true}
      level: 3
      lacks: [ann@example.test]
    - prove: {action: 1, arguments: true}
      level: 3
      lacks: [ann@example.test]
    - export: {arguments: true, openings: true}
expect: {}
