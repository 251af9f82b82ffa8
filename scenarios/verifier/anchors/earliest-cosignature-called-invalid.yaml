name: earliest-cosignature-called-invalid
description: The time of the cosignature is 1, which is valid, and long before the receipt.
requirements: [ANC-4, ANC-7]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], witnesses: [witness.test+ce4d4515+BOjCEHV3UUlzlx2fCfFKtQ6uSVc8Y86JnxmKdvZunMBS]}
  tamper:
    - op: append_text
      file: checkpoint
      text: '— witness.test zk1FFQAAAAAAAAAB7PhsAjMe9mvyElUuGnZSKk791+wucFiDEDdUdCPjwaF9Iy3ACd0lp/vrCYlVmwTcdt1MWJhS2QDopapBYnlkBA==

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
