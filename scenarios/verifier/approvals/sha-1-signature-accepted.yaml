name: sha-1-signature-accepted
description: The RSA signature uses SHA-1.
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
            signature: U1NIU0lHAAAAAQAAARcAAAAHc3NoLXJzYQAAAAMBAAEAAAEBAJsQ1AKT3qe4T6pS82weKFY3XqmcHwE6WzxsAuwee7RfHijJNoMNfsfA4tKP3WNv9VOqTD/eUydZCt10DXjFHmdGB3N8prbJ/ra1BMVdJ3HauYavtEQOAcs+HQdM0IBFhG881mNxAL/hgJ+1ubdWiP1HVLQqLPIzF8QU5EXHo33/95djOHPaEfdvNQTmCN5uXC7p3wIlPa4fxEADSeLQRqUCen9Wdtni9WUUueT6x1XQduqdCH21pQKECsQWdRuM/WEBuylsd2atE2Zk+KWJvF6+A6kshbY8/isIiPfPG88PIxcmNoRmqIDYFH43mF4PtKE4cB19R1BZqHqyVHVuH0sAAAAZYWdlbnRib3VuZGFyeS1hcHByb3ZhbC12MQAAAAAAAAAGc2hhNTEyAAABDwAAAAdzc2gtcnNhAAABAAy+zrwjsw7ioaQwAD33rjuatWJtEjLcXmlgaiaU+8kZmrHmGQJG+KSUOjOCW+igmtwtibaSXRbserA15I0uiDuJry2JBsPAmSdWXOg104Ow6k8VTVPN+O1+rMukn3ybsfZFr3RDeEpMsKkRaJWOgdC7BtRQc/e0Ua78sQPEhY+34TJqR97EcEI8VrXOoWJ6CAxfV1iAaG1LxojV5KE1M+wlxm+RuqlPoa8mcswHIPzESC8qI23xluIbK5X0qDhXB+5e2iHRRCTUbqapSEMrV/HJnSo9n3s4xkBsxuUbagl9e7nhB3AWR8Rb+ojfasiU+qqWaSsmkPFQ+RioEKcT9VM=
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
