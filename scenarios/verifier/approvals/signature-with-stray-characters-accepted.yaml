name: signature-with-stray-characters-accepted
description: The signature would be right without the characters that are not base64.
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
            signature: '!!!!U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAg6uHIeTtVl8Sz9JDnasMRcsQ5aQ+O4UFCu4UaYfmknw4AAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAAAUwAAAAtzc2gtZWQyNTUxOQAAAEC1u0jqyTw3yrf9Tp0v+rp/KWnTeFN6OVuTQmbz9fy0HA1ORqYl+2DOvAiTU03n6wqKMqJ5pnM0Il6/Z6tzwtgL'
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
