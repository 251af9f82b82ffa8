name: undated-cosignature-passes
description: The cosignature is right, and its time is 0.
requirements: [ANC-4]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], witnesses: [witness.test+ce4d4515+BOjCEHV3UUlzlx2fCfFKtQ6uSVc8Y86JnxmKdvZunMBS]}
  tamper:
    - op: append_text
      file: checkpoint
      text: '— witness.test zk1FFQAAAAAAAAAALI+GyOIklejMB6Ycl1upEkga6X6nxEaQTA1vi8KlEBNhxORYwq8Rc1HGlOfJPOBYbuYmrBhuA8Cv9UlbJX61Bw==

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
