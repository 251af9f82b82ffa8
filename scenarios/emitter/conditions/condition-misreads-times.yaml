name: condition-misreads-times
description: Timestamps and durations keep their nanoseconds through parsing, arithmetic and printing.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        timestamp('1970-01-01T00:00:00Z') == timestamp(0) &&
        timestamp('1970-01-01T01:00:01+01:00') == timestamp(1) && timestamp(timestamp(1)) == timestamp(1) &&
        int(timestamp('1970-01-01T00:01:00.9Z')) == 60 && type(int(timestamp(0))) == int &&
        timestamp(0) < timestamp(1) && duration('1s') < duration('2s') &&
        duration(duration('1s')) == duration('1s') && duration('1h1m1s1ms1us1ns') == duration('3661001001001ns') &&
        duration('1.5h') == duration('90m') && duration('+1s') == duration('1s') &&
        duration('0') == duration('0s') && duration('-1s') + duration('3s') == duration('2s') &&
        duration('3s') - duration('1s') == duration('2s') && timestamp(1) + duration('1s') == timestamp(2) &&
        duration('1s') + timestamp(1) == timestamp(2) && timestamp(3) - duration('1s') == timestamp(2) &&
        timestamp(3) - timestamp(1) == duration('2s') &&
        timestamp('1970-01-01T00:00:00.5Z') - timestamp(0) == duration('500ms') &&
        duration('2000000.000000001s') - duration('2000000s') == duration('1ns') &&
        duration('2500000h1ns') - duration('2500000h') == duration('1ns') &&
        ['0001-01-01T00:00:00Z', '2026-06-15T14:23:08.000000001Z', '9999-12-31T23:59:59.999999999Z'].all(x, timestamp(string(timestamp(x))) == timestamp(x)) &&
        string(timestamp('2026-06-15T16:23:08+02:00')) == '2026-06-15T14:23:08Z' &&
        string(timestamp('2026-06-15T14:23:08.125Z')) == '2026-06-15T14:23:08.125Z' &&
        string(duration('1m')) == '60s' && string(duration('0s')) == '0s' &&
        string(duration('-1.125s')) == '-1.125s' && string(duration('1ns')) == '0.000000001s'
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
