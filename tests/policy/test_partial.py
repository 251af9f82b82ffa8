"""What policies could have decided, when some values are not known."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.policy.actions import first_match, make_policy
from agentboundary.policy.partial import may_decide
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.markers import open_arguments
from agentboundary.receipt.parsing import parse_arguments
from agentboundary.receipt.sealing import Privacy, seal

ID = "01900000-0000-8000-8000-000000000000"
ARGUMENTS = {
    "n": 5,
    "who": "ann",
    "items": [{"n": 1, "who": "bob"}],
    "line": "git push --token x1y2z3 origin",
}


def policy(**members):
    return make_policy({"name": "p", "version": "1", "rule": "allow", "capabilities": ["*"], **members})


def hidden(arguments, private):
    sealed = seal(ID, canonical_json(arguments), Privacy.of(private))
    return open_arguments(ID, parse_arguments(sealed.recorded), {}).arguments if sealed else arguments


DECIDED = [
    "arguments.n < 10",
    "arguments['n'] > 10 && arguments.who == 'ann'",
    "arguments.who == 'eve' || arguments.n == 5",
    "has(arguments.who) && 'who' in arguments && size(arguments.items) == 1",
    "arguments.items.all(item, item.n < 2)",
    "size(arguments.items.filter(item, item.n == 1)) == 1",
    "arguments.n == 5 ? capability == 'c' : arguments.who == 'ann'",
    "arguments.line.startsWith('git ') && !arguments.line.endsWith('main') && arguments.line.contains('push')",
    "arguments.line.startsWith('rm ')",
    "arguments.absent == 1",
]
UNDECIDED = [
    "arguments.who == 'ann'",
    "!(arguments.who in ['eve'])",
    "has(arguments.who.name)",
    "size(arguments.who) == 3",
    "arguments.items.exists(item, item.who == 'bob')",
    "arguments.items.filter(item, item.n == 1)[0].who == 'bob'",
    "arguments.items.map(arguments, arguments.who) == ['bob']",
    "arguments.exists(name, arguments[name] == 'ann')",
    "'ann' in [arguments.who]",
    "arguments.items[0] == {'n': 1, 'who': 'bob'}",
    "arguments.items[0u].who == 'bob'",
    "arguments.line.contains('x1y')",
    "arguments.line.startsWith('git push --token x')",
    "arguments.line.matches('z3')",
]


@pytest.mark.parametrize("condition", DECIDED + UNDECIDED)
def test_a_condition_is_decided_unless_it_depends_on_a_hidden_value(condition):
    route = [policy(when=condition)]
    outcomes = may_decide(route, "c", hidden(ARGUMENTS, ["who", "items.who"]))
    assert first_match(route, "c", ARGUMENTS)[:2] in outcomes
    assert (len(outcomes) == 1) == (condition in DECIDED)


LEAVES = st.sampled_from([1, 5, 50, "ann", "bob", "git push --token x1y2z3 origin", None, True])
NAMES = st.sampled_from(["n", "N", "who", "items", "line", "items.n", "path"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner), max_leaves=4
)
CONDITIONS = st.recursive(
    st.sampled_from(DECIDED + UNDECIDED),
    lambda inner: st.builds(
        str.format, st.sampled_from(["({}) && ({})", "({}) || !({})", "({0}) ? ({1}) : !({0})"]), inner, inner
    ),
    max_leaves=3,
)
POLICIES = st.one_of(
    CONDITIONS.map(lambda condition: policy(when=condition)),
    st.sampled_from(["n", "items.n"]).map(lambda field: policy(limit={"field": field, "max": 10})),
    st.just(
        make_policy(
            {
                "name": "p",
                "version": "1",
                "capabilities": ["*"],
                "paths": [{"pattern": "/ann", "permission": "write"}],
            }
        )
    ),
)


@settings(max_examples=600)
@given(
    st.lists(POLICIES, min_size=1, max_size=2),
    st.dictionaries(NAMES, VALUES, max_size=3),
    st.lists(
        st.sampled_from(["n", "who", "items", "items.*", "items.n", "items.who", "path", "*"]), max_size=2
    ),
)
def test_the_true_outcome_is_always_among_the_possible_ones(route, changes, private):
    arguments = ARGUMENTS | changes
    outcomes = may_decide(route, "fs.read", hidden(arguments, private))
    assert first_match(route, "fs.read", arguments)[:2] in outcomes
