name: signature-in-other-namespace-accepted
description: The signature is of the statement, and was made for git.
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
            signature: U1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAg6uHIeTtVl8Sz9JDnasMRcsQ5aQ+O4UFCu4UaYfmknw4AAAADZ2l0AAAAAAAAAAZzaGE1MTIAAABTAAAAC3NzaC1lZDI1NTE5AAAAQJa2uzuInOFDvZ28Sas6Ag3xj8IDghCyCqAvcr/dv+0MysJsnEPnxAAzSdRQAkMBuq6N2HZI+qh3vmyhDYSHOgs=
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
