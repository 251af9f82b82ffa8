"""Conditions follow the CEL language definition, within limits that a stranger's policy cannot pass."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary import InputError
from agentboundary.policy.conditions import Condition

ARGUMENTS = {
    "word": "日本語",
    "digits": "١٢٣",
    "cut": "ls\0; rm",
    "n": 7,
    "price": 1.5,
    "none": None,
    "mixed": ["x", 9],
    "at": "2026-06-15T01:30:45.25+09:00",
    "twins": {"amount": 1, "Amount": 99, "other": 2},
    "a-b": True,
}


def holds(source, arguments=ARGUMENTS):
    return Condition(source).holds("pay.refund", arguments)


@pytest.mark.parametrize(
    "source",
    r"""
    size(arguments.word) == 3 && size(bytes(arguments.word)) == 9 && '😀'.size() == 1
    !arguments.digits.matches('^\\d+$') && !arguments.word.matches(r'\w') && matches('a12', r'\d\d')
    arguments.word.matches(r'^\p{Han}{3}$') && arguments.word.matches('^...$') && !'a\n'.matches('a$')
    arguments.cut.contains('rm') && arguments.cut.matches('rm$') && size(arguments.cut) == 7
    capability.startsWith('pay.') && capability.endsWith('refund') && capability.matches('^' + 'pay')
    arguments.mixed.exists(x, x > 5) && !arguments.mixed.all(x, x < 5)
    (1 / 0 == 1 || true) && !(arguments.absent && false) && (true ? 1 : 1 / 0) == 1
    [1, 2, 3].exists_one(x, x == 2) && ![2, 2].exists_one(x, x == 2) && [].all(x, false)
    [1, 2, 3].map(x, x > 1, x * 2) == [4, 6] && [[1], []].filter(x, x.exists(x, x == 1)) == [[1]]
    [1].all(arguments, arguments == 1 && .arguments.n == 7) && [1].all(int, int == 1)
    {'b': 0, 'a': 0, '\uffff': 0, '😀': 0}.map(k, k) == ['a', 'b', '\uffff', '😀']
    type(arguments.n) == int && type(arguments.price) == double && type(arguments.none) == null_type
    type(duration('1s')) == google.protobuf.Duration && type(1u) == uint && type(int) == type
    arguments.n == 7.0 && arguments.n == 7u && arguments.price < 2 && [1.0] == [1] && 1.0 in [1]
    true != 1 && !(true in [1]) && [true] != [1] && {true: 'a', 1: 'b'}[true] == 'a' && 1 != '1'
    has(arguments.none) && !has(arguments.absent) && 'n' in arguments && arguments.`a-b`
    arguments.twins.other == 2 && arguments.twins['amount'] == 1
    -7 / 2 == -3 && -7 % 2 == -1 && 1 + 2 * 3 - 4 == 3 && 0x10 == 16 && -9223372036854775808 < 0
    1.0 / 0.0 > 1e308 && -1.0 / 0.0 < 0.0 && 0.0 / 0.0 != 0.0 / 0.0
    int('-12') == -12 && int(-1.9) == -1 && uint('3') == 3u && double('1e2') == 100.0 && bool('True')
    string(1.5) + string(2.0) + string(3u) + string(true) + string(b'\303\251') == '1.523trueé'
    '\x41\101\u0041\U00000041\n' == '''AAAA\012''' && r'\n' == '\\n' && size(b'\xff') == 1
    timestamp(arguments.at).getHours() == 16 && timestamp(arguments.at).getDate() == 14
    timestamp(arguments.at).getHours('Europe/Berlin') == 18 && timestamp(arguments.at).getMinutes('-00:30') == 0
    timestamp(arguments.at).getMonth() == 5 && timestamp(arguments.at).getDayOfWeek() == 0
    string(timestamp(arguments.at) + duration('1h0.5s')) == '2026-06-14T17:30:45.75Z'
    timestamp(60) - timestamp(0) == duration('1m') && duration('-90m').getHours() == -1
    string(duration('-1500ms')) == '-1.5s' && int(timestamp('1970-01-01T00:00:09Z')) == 9
    """.strip().splitlines(),
)
def test_true(source):
    assert holds(source) is True


@pytest.mark.parametrize(
    "source",
    """
    arguments.absent; arguments.n.x; has(arguments.n.x); arguments.mixed[2]; arguments.mixed[-1]
    arguments.mixed[true]; arguments.twins.amount; arguments.n + arguments.price; 1 + 1u; true + true
    9223372036854775807 + 1; 0u - 1u; -(-9223372036854775808); 1 % 0; 1.0 % 1.0; -(1u); !1; 1 ? 2 : 3
    null < null; 'a' < 1; 'a' in 'abc'; ['a'].contains('a'); size(1); arguments.n.matches('7')
    'a'.matches('(' + ''); false || 1; arguments.mixed.all(x, x > 5); arguments.mixed.exists_one(x, x > 5)
    'abc'.all(x, true); [1].filter(x, x); {1: 1, 1u: 2}; {1.5: 1}; {[]: 1}
    int('1_0'); int(' 1'); int(arguments.digits); int(1e19); uint(-1); double('1e999'); bool('yes')
    string(b'\\xff'); timestamp('2026-06-15'); timestamp('2026-02-30T00:00:00Z'); duration('1d'); duration('')
    timestamp('9999-12-31T23:59:59Z') + duration('1s'); timestamp(0).getHours('localtime')
    timestamp(0).getHours('../zones')
    """.strip()
    .replace("\n", ";")
    .split(";"),
)
def test_an_error_at_evaluation(source):
    assert holds(f"[{source}].size() == 1") is None


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "false && argumnets.n",
            "column 10: there is no variable 'argumnets', only arguments and capability",
        ),
        ("[1].all(x, true) && x", "no variable 'x'"),
        ("max(1, 2) == 2", "no function max(_, _)"),
        ("contains(capability, 'a')", "no function contains(_, _)"),
        ("capability.startsWith()", "no function _.startsWith()"),
        ("arguments.?n.orValue(1)", "column 11: '?' is not expected"),
        ("arguments.n = 1", "'=' is not expected"),
        ("has(arguments)", "has() takes one field"),
        ("[1].all(1, true)", "must be a name"),
        (r"capability.matches('\d')", "bad escape"),
        (r"'\ud800' == ''", "bad escape"),
        ("capability.matches('(?=a)')", "RE2 refuses"),
        ("9223372036854775808 > 0", "out of range"),
        ("1 +", "it ends early"),
        ("1" + " + 1" * 200, "100 levels"),
        ("!" * 4000 + "true", "100 levels"),
        ("[" * 2000, "100 levels"),
        ("1?1:" * 1000 + "1", "100 levels"),
        ("f(" * 2000, "100 levels"),
        ("1 || 1 && 1 < 1 + 1 * (" * 150, "100 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_at_loading(source, words):
    with pytest.raises(InputError, match=re.escape(words)):
        Condition(source)


@pytest.mark.parametrize(
    "work",
    [
        "arguments.text + arguments.text != ''",
        "!arguments.text.contains('y')",
        "!arguments.text.matches('y')",
        "size(bytes(arguments.text)) > 0",
        "arguments.list == arguments.list",
        "!('y' in arguments.list)",
        "arguments.wide.k1 == 0",
        "arguments.wide.exists(k, true)",
        r"'a'.matches(r'\pL{999}' + string(x)) || true",
    ],
)
def test_work_in_a_loop_is_limited_and_the_limit_cannot_be_overruled(work):
    arguments = {
        "text": "x" * 100_000,
        "list": list(range(20_000)),
        "wide": {f"k{n}": 0 for n in range(5000)},
    }
    assert holds(f"[0].all(x, {work})", arguments) is True
    assert holds(f"arguments.list.all(x, {work}) || true", arguments) is None


def test_a_long_run_of_alternatives_is_not_deep():
    assert holds(" || ".join(f"7 == {n}" for n in range(300, 0, -1))) is True


def test_threads_share_a_condition():
    condition, interval = Condition("arguments.all(x, x == arguments[0])"), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(lambda n: condition.holds("a", [n] * 500), range(40)))
    finally:
        sys.setswitchinterval(interval)


def test_the_specification_lists_exactly_the_functions_that_exist():
    from agentboundary.policy.cel.functions import OVERLOADS

    spec = (Path(__file__).parents[2] / "docs/spec/extensions.md").read_text()
    table = (
        spec.partition("**COND-6**")[2]
        .partition("**COND-7**")[0]
        .partition("| Operators")[2]
        .partition("\n")[2]
    )
    macros = {"has", "all", "exists", "exists_one", "map", "filter"}
    assert set(re.findall(r"`(\w+)`", table)) == macros | {
        n for kind, n, _ in OVERLOADS if kind != "operator"
    }


_ATOMS = "0 -1 1u 1.5 1e308 9223372036854775807 '' 'a' '1s' b'a' true null [] {} int arguments arguments.at capability"
_FORMS = (
    "@+@ @-@ @*@ @/@ @%@ @<@ @==@ @||@ (@)in(@) -@ !@ @?@:@ @[@] [@,@] {@:@} @.n has(@.n) size(@) int(@) uint(@) "
    "double(@) string(@) bytes(@) bool(@) type(@) timestamp(@) duration(@) @.getHours(@) @.matches(@) @.map(x,@) "
    "@.all(x,x==@) @.getMilliseconds()"
)
_EXPRESSIONS = st.recursive(
    st.sampled_from(_ATOMS.split()),
    lambda parts: st.builds(
        lambda form, values: re.sub("@", lambda _: f"({values.pop()})", form),
        st.sampled_from(_FORMS.split()),
        st.lists(parts, min_size=3, max_size=3),
    ),
    max_leaves=12,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(_EXPRESSIONS | st.text("ab1.ux\\'\"()[]{},:?!-<=&| é`"))
def test_any_text_is_refused_or_gives_a_result(source):
    with suppress(InputError):
        assert holds(source) in (True, False, None)
