name: policies-line-missed-among-extensions
description: The checkpoint has another extension line before the one about policies.
requirements: [LED-6, LED-7]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
  tamper:
    - file: checkpoint
      op: write_file
      text: 'example.test/ledger

    1

    OR/bJb/H31WzK9ZmJ2MnwySRsJRZQH9hcPlEmmxf6zo=

    other extension

    policies 1 ojzqlKOiRXKYyRDozLVGede7DLgmX+BUhhaeYTv7KJU=


    — example.test doHJapUMBd8ss+VcxNKQrfRpHshoCCzvwFGFcq2zQfsJrVZbs9hDC74v76oUNnGDR/Amnqs86hFBtVdt1y96kd/yiQ4=

    '
expect:
  conformance_level: 4
  verdict: verified
  failures: []
