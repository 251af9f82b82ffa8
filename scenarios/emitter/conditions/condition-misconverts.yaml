name: condition-misconverts
description: Each conversion gives the value and the type that the language definition says.
requirements: [COND-3, COND-6]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        bool(true) && ['1', 't', 'true', 'True', 'TRUE'].all(x, bool(x)) &&
        !['0', 'f', 'false', 'False', 'FALSE'].exists(x, bool(x)) && int(1) == 1 && int(-1.9) == -1 &&
        int(2u) == 2 && int('-12') == -12 && int('+12') == 12 && int('0') == 0 &&
        int('0000000000000000000000012') == 12 && int('-9223372036854775808') < 0 && uint(0) == 0u &&
        uint(1.9) == 1u && uint('18446744073709551615') > 1u && type(uint(1)) == uint && double(1) == 1.0 &&
        type(double(1u)) == double && double('-1.5e1') == -15.0 && double('Infinity') > 1e308 &&
        double('-INF') < 0.0 && double('NaN') != double('NaN') && string(true) == 'true' &&
        string(false) == 'false' && string(-1) == '-1' && string(1u) == '1' && string(1.5) == '1.5' &&
        string('a') == 'a' && string(b'é') == 'é' && bytes('é') == b'\xc3\xa9' && bytes(b'a') == b'a' &&
        dyn(1) == 1 && double(string(1.0 / 0.0)) > 1e308 && double(string(-1.0 / 0.0)) < -1e308 &&
        [double(string(0.0 / 0.0))].all(x, x != x) &&
        [true, b'', 1.5, 1, [], {}, null, '', int, 1u].map(x, type(x)) == [bool, bytes, double, int, list, map, null_type, string, type, uint] &&
        type(duration('1s')) == google.protobuf.Duration && type(timestamp(0)) == google.protobuf.Timestamp
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
