import json
import pickle
import subprocess
import sys

import pytest

from agentboundary import InputError
from agentboundary.policy.actions import load_policies, make_policy


def entry(name="p", rule="allow", capabilities=("*",), **more):
    return {"name": name, "version": "1", "rule": rule, "capabilities": list(capabilities), **more}


def test_the_first_match_decides_and_no_match_denies():
    policies = load_policies([entry("a", "deny", ["db.drop"]), entry("b", "allow", ["db.*", "x?[y]"])])
    outcomes = [policies.evaluate(c, {}) for c in ("db.drop", "db.a.b", "x?[y]", "dbx", "xay", "db.drop\n.")]
    assert [(o.policy.name, o.decision) for o in outcomes[:5]] == [
        ("a", "deny"),
        ("b", "allow"),
        ("b", "allow"),
        ("implicit.deny", "deny"),
        ("implicit.deny", "deny"),
    ]
    assert outcomes[5].policy.name == "b"


@pytest.mark.parametrize(
    ("arguments", "decision"),
    [({"n": 10}, "allow"), ({"n": 9.5}, "allow")]
    + [
        (a, "escalate")
        for a in (
            {"n": 11},
            {},
            {"n": "5"},
            {"n": True},
            {"n": None},
            [],
            {"n": float("nan")},
            {"n": float("-inf")},
        )
    ],
)
def test_a_limit_escalates_what_is_over_missing_or_not_a_number(arguments, decision):
    assert make_policy(entry(limit={"field": "n", "max": 10})).judge("a.b", arguments)[0] == decision


def test_a_limit_reaches_nested_arguments_and_never_softens_a_denial():
    limit = {"field": "order.total", "max": 10}
    assert make_policy(entry(limit=limit)).judge("a.b", {"order": {"total": 3}})[0] == "allow"
    assert make_policy(entry(rule="deny", limit=limit)).judge("a.b", {})[0] == "deny"


@pytest.mark.parametrize(
    ("arguments", "decision"),
    [
        ({"a": {"b": {"c": 1}}, "a.b.c": 2, "a.b": {"c": 3}, "A": {"b.c": 4}}, "allow"),
        ({"a": {"b": {"c": 1, "cc": 99}}, "a.b": 99, "a.b.cc": 99, "c": 99}, "allow"),
        ({"a": {"b": {"c": 99}}, "a.b.c": 1}, "escalate"),
        ({"a": {"b": {"c": 1}}, "a.b.c": 99}, "escalate"),
        ({"a": {"b": {"c": 1}}, "a.b": {"c": 99}}, "escalate"),
        ({"a": {"b": {"c": 1}, "b.c": "99"}}, "escalate"),
        ({"a": {"b": {"c": 1, "C": 99}}}, "escalate"),
        ({"a": {"b": {"c": 1}}, "A": {"B.c": None}}, "escalate"),
        ({"a.b.c": 1}, "escalate"),
        ({"a.b": {"c": 1}}, "escalate"),
        ({"a": {"b": {"C": 1}}}, "escalate"),
        ({"a": [{"b": {"c": 99}}], "a.b.c": 1}, "escalate"),
        ({"a": {"b": {"c": [1]}}}, "escalate"),
    ],
)
def test_every_reading_of_a_limits_field_must_be_within_it(arguments, decision):
    assert make_policy(entry(limit={"field": "a.b.c", "max": 10})).judge("a.b", arguments)[0] == decision


def test_a_limit_folds_case_as_decoders_do():
    policy = make_policy(entry(limit={"field": "Cents", "max": 10}))
    assert policy.judge("a.b", {"Cents": 1, "cent\u017f": 99})[0] == "escalate"


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("arguments.branch == 'main' && capability.startsWith('git.')", ("first", "escalate")),
        ("arguments.branch != 'main'", ("second", "allow")),
        ("has(arguments.force) && arguments.force", ("second", "allow")),
        ("arguments.missing == 1", ("first", "deny")),
        ("arguments.branch > 1", ("first", "deny")),
        ("arguments.branch", ("first", "deny")),
        ("1 / 0 == 1", ("first", "deny")),
        ("9223372036854775807 + 1 > 0", ("first", "deny")),
    ],
)
def test_a_false_condition_falls_through_and_an_error_denies(when, expected):
    policies = pickle.loads(
        pickle.dumps(load_policies([entry("first", "escalate", when=when), entry("second")]))
    )
    ruling = policies.evaluate("git.push", {"branch": "main"})
    assert (ruling.policy.name, ruling.decision) == expected


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("arguments.exists(k, arguments[k].contains('rm'))", "escalate"),
        ("arguments . // it's a map\n map (k, k) == ['a', 'b', 'c', 'd']", "escalate"),
        ("arguments.d.all(n, arguments.filter(k, k > 'b')[0] == 'c')", "escalate"),
        (r"size('.all(\'.map(') + size(r'\') + size('''x'.all(''') == 19", "escalate"),
        ("arguments.b.all(k, true)", "deny"),
    ],
)
def test_a_loop_over_a_map_always_gives_the_same_decision(when, expected):
    policies = load_policies([entry("first", "escalate", when=when)])
    arguments = {"c": None, "b": 5, "a": "rm", "d": [1]}
    assert {policies.evaluate("git.push", arguments).decision for _ in range(40)} == {expected}


@pytest.mark.parametrize(
    ("when", "count", "expected"),
    [
        ("arguments.all(a, a >= 0)", 100_000, "allow"),
        ("arguments.filter(a, a < 0) == []", 5_000, "allow"),
        ("arguments.map(a, a) != []", 100_000, "deny"),
        ("arguments.all(a, arguments.all(b, arguments.all(c, arguments.all(d, true))))", 1000, "deny"),
    ],
)
def test_a_condition_that_would_run_for_minutes_denies(when, count, expected):
    policies = load_policies([entry("first", "allow", when=when)])
    assert policies.evaluate("git.push", list(range(count))).decision == expected


@pytest.mark.parametrize(
    ("seed", "doubled"), [("'x'", "a + a"), ("[0]", "a + a"), ("b'x'", "a + a"), ("0", "[a, a]")]
)
def test_a_condition_that_would_fill_the_memory_denies(seed, doubled):
    when = f"[{seed}]{f'.map(a, {doubled})' * 24} != []"
    policies = load_policies([entry("first", "allow", when=when)])
    assert policies.evaluate("git.push", {}).decision == "deny"


def test_a_loop_may_run_over_large_arguments():
    policies = load_policies([entry("first", "allow", when="arguments.files.all(f, !f.contains('TOKEN'))")])
    assert policies.evaluate("git.push", {"files": ["é" * 2_000_000] * 3}).decision == "allow"


def test_a_failed_condition_prints_nothing():
    condition = "Condition('arguments.all(a, a.matches(a))').holds('x', ['('])"
    done = subprocess.run(
        [sys.executable, "-c", f"from agentboundary.policy.conditions import *; {condition}"],
        capture_output=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([entry(aprovers=[])], "aprovers: unknown key"),
        ([entry(rule="permit")], "rule"),
        ([entry(when="a b")], "not valid CEL"),
        ([entry(when="argument.n > 1")], "policy p version 1.*column 1: there is no variable 'argument'"),
        (
            [entry(when="true ||\n capability.lower() == ''")],
            r"line 2, column 13: there is no function _.lower\(\)",
        ),
        ([entry(approvers=[])], "approvers"),
        ([entry(), entry(rule="deny")], "defined twice"),
        ([entry("implicit.deny") | {"version": "0"}], "defined twice"),
    ],
)
def test_a_mistake_in_a_policy_is_an_error(entries, reason, tmp_path):
    (file := tmp_path / "policies.json").write_text(json.dumps({"policies": entries}))
    with pytest.raises(InputError, match=reason):
        load_policies(entries)
    with pytest.raises(InputError, match=f"policies.json.*{reason}"):
        load_policies(file)


def test_a_folder_is_read_in_order_of_name(tmp_path):
    with pytest.raises(InputError, match="policy file in this folder"):
        load_policies(tmp_path)
    for file, name in [
        ("20.yml", "late"),
        ("10.json", "early"),
        ("_draft.yaml", "draft"),
        ("notes.txt", "notes"),
    ]:
        (tmp_path / file).write_text(json.dumps({"policies": [entry(name)]}))
    assert [policy.name for policy in load_policies(tmp_path)] == ["early", "late"]
