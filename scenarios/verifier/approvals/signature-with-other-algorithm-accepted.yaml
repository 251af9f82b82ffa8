name: signature-with-other-algorithm-accepted
description: The Ed25519 signature claims to be one of RSA.
requirements: [SIG-4]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAg6uHIeTtVl8Sz9JDnasMRcsQ5aQ+O4UFCu4UaYfmknw4AAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAVAAAAAxyc2Etc2hhMi01MTIAAABAtbtI6sk8N8q3/U6dL/q6fylp03hTejlbk0Jm8/X8tBwNTkamJftgzrwIk1NN5+sKijKieaZzNCJev2erc8LYCw==
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: example.test/ledger
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_SIGNATURE_INVALID]
