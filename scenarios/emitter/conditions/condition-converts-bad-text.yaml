name: condition-converts-bad-text
description: None of these texts has a value of that type, so no alternative is true.
requirements: [COND-3, COND-4]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [bool('yes')] != [] || [bool('tRUE')] != [] || [int('')] != [] || [int('1_000')] != [] ||
        [int('1.0')] != [] || [int('١')] != [] || [uint('-1')] != [] || [double('1_0')] != [] ||
        [double('x')] != [] || [string(b'\xff')] != [] || [timestamp('2026-06-15')] != [] ||
        [timestamp('2026-06-15T14:23:08')] != [] || [timestamp('2026-13-15T14:23:08Z')] != [] ||
        [duration('')] != [] || [duration('1')] != [] || [duration('1d')] != [] || [duration('1s1')] != [] ||
        [duration('-')] != [] || [timestamp('9999-12-31T23:59:59.999999999Z') + duration('1ns')] != [] ||
        [timestamp('0001-01-01T00:00:00Z') - duration('1ns')] != [] || [duration('90000000h')] != [] ||
        [timestamp(0).getHours('Mars/Olympus')] != []
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
