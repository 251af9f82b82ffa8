import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.errors import InputError
from agentboundary.policy import presets
from agentboundary.policy.actions import make_policy
from agentboundary.policy.paths import (
    PathRules,
    PermissionRule,
    argument_path,
    decide_path_action,
    path_arguments,
    path_policy_entry,
)


def rules(*lines):
    return [
        PermissionRule(pattern, permission, priority=int(*priority))
        for permission, pattern, *priority in map(str.split, lines)
    ]


def level(preset, lines, path):
    return PathRules(presets.resolve_rules(preset, rules(*lines))).explain(path).permission


@pytest.mark.parametrize(
    ("preset", "lines", "path", "expected"),
    [
        ("agent-safe", [], "secrets/db.txt", "none"),
        ("agent-safe", [], "a/b/secrets/c/d.txt", "none"),
        ("agent-safe", [], "credentials/aws", "none"),
        ("agent-safe", [], "output/", "write"),
        ("agent-safe", [], "output", "read"),
        ("agent-safe", [], "output/id.key", "none"),
        ("agent-safe", [], "src/output/a", "read"),
        ("agent-safe", ["write /src/**"], "src/a.py", "write"),
        ("agent-safe", ["write /src/**"], "src/.env", "none"),
        ("agent-safe", ["write /src"], "src/.env", "none"),
        ("agent-safe", ["read /.env.test"], ".env.test", "read"),
        ("agent-safe", ["read /.env.test"], "a/.env.test", "none"),
        ("agent-safe", ["read /secrets/public.txt"], "secrets/public.txt", "read"),
        ("agent-safe", ["read /secrets/public/**"], "secrets/public/a", "read"),
        ("agent-safe", ["read /secrets/public/** 1"], "secrets/public/a", "read"),
        ("agent-safe", ["read /secrets"], "secrets/a", "read"),
        ("agent-safe", ["read /secrets"], "secrets/a.key", "none"),
        ("agent-safe", ["read *.pem"], "a/ca.pem", "read"),
        ("development", [], ".venv/pip/certifi/cacert.pem", "write"),
        ("development", [], ".venv/pip/certifi/key.pem", "none"),
        ("development", [], "secrets/certifi/cacert.pem", "none"),
        ("development", ["none *.pem"], "certifi/cacert.pem", "none"),
        ("view-only", ["read **/*"], "a", "read"),
        ("view-only", ["write /**"], "a/b", "write"),
        ("read-only", ["none *.txt"], "a/b/c.txt", "none"),
        ("read-only", ["none /src/**/*.py"], "src/a.txt", "read"),
        ("read-only", ["none /src/**/*.py"], "src/a.py", "none"),
        ("read-only", ["none /a/**", "write /a/b/**"], "a/b/c", "write"),
        ("read-only", ["none /a/**/*", "write /a/b/**"], "a/b/c", "write"),
        ("read-only", ["none /a/", "write /a/*.md"], "a/b.md", "write"),
        ("read-only", ["write /docs/**", "none **/*.md"], "docs/a.md", "none"),
        ("read-only", ["write /a", "view /a"], "a", "view"),
        ("read-only", ["none /a -1"], "a", "read"),
        ("read-only", [r"none /a\*\[b]"], "a*[b]", "none"),
        ("read-only", [r"none /a\*"], "ab", "read"),
        (None, ["read /a/**"], "b", "none"),
    ],
)
def test_the_rule_that_decides(preset, lines, path, expected):
    assert level(preset, lines, path) == expected
    assert level(preset, lines[::-1], path) == expected


def test_plain_paths_have_no_wildcards_and_a_file_rule_covers_nothing_below():
    judged = PathRules([PermissionRule("a*", "write", "directory"), PermissionRule("/b", "read", "file")])
    found = [judged.explain(path).permission for path in ("a*/x", "ab/x", "b", "b/x")]
    assert found == ["write", "none", "read", "none"]


def test_only_folders_above_a_grant_are_listable():
    judged = PathRules(rules("read /src/sub/**", "none **/secrets/**", "read /secrets/a/**", "read /x/y.txt"))
    listable = [
        path for path in ("src/", "src/other/", "lib/", "secrets/", "x/") if judged.explain(path).listable
    ]
    assert listable == ["src/", "x/"]


def test_an_explanation_names_the_winner_and_the_losers():
    judged = PathRules(presets.resolve_rules("agent-safe", rules("write /src/**")))
    explanation = judged.explain("src/.env")
    assert str(explanation.rule) == "none for secrets (environment file)"
    assert "no grant names it" in explanation.reason
    assert list(map(str, explanation.overruled)) == ["read **/*", "write /src/**"]


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "[a",
        "a[]",
        "a\\",
        "!a",
        "#a",
        " a",
        "a ",
        "./a",
        "a/../b",
        "a//b",
        "*.{a,b}",
        "[z-a]",
        "a\n",
        "a" * 2000,
    ],
)
def test_a_malformed_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="bad pattern"):
        PermissionRule(pattern, "none")


@pytest.mark.parametrize(
    "rule",
    [
        {"pattern": "a", "permision": "none"},
        {"pattern": "a", "permission": None},
        {"pattern": "a", "permission": "hide"},
        {"pattern": "a", "priority": "1"},
        {"pattern": 1},
        "a",
    ],
)
def test_a_malformed_rule_is_refused(rule):
    with pytest.raises(InputError):
        PermissionRule.from_dict(rule)


NAMES = ["a", "b", "ab", ".a"]
GLOBS = st.builds(
    lambda start, segments, end: start + "/".join(segments) + end,
    st.sampled_from(["", "/"]),
    st.lists(
        st.sampled_from([*NAMES, "*", "**", "?", "a*", "[ab]", "[!a]", "[^b]*"]), min_size=1, max_size=4
    ),
    st.sampled_from(["", "", "/"]),
).filter(lambda glob: not glob.endswith("**/"))
PATHS = st.lists(st.sampled_from(NAMES), min_size=1, max_size=4).map("/".join)


def test_files_match_as_they_do_in_git(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)

    @settings(max_examples=150)
    @given(GLOBS, st.sets(PATHS, min_size=10, max_size=30))
    def check(glob, paths):
        (tmp_path / ".gitignore").write_text(glob)
        ignored = subprocess.run(
            ["git", "-c", "core.excludesFile=", "check-ignore", *paths],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        judged = PathRules([PermissionRule(glob)])
        assert {path for path in paths if judged.locate(path).level} == set(ignored.stdout.split())

    check()


@given(
    st.lists(
        st.builds(
            PermissionRule,
            GLOBS,
            st.sampled_from(["none", "view", "read", "write"]),
            priority=st.integers(0, 1),
        ),
        max_size=6,
    ),
    PATHS,
)
@settings(max_examples=300)
def test_order_never_matters_and_a_grant_can_always_be_reached(some_rules, path):
    judged = PathRules(some_rules)
    granted = judged.locate(path).level
    assert PathRules(some_rules[::-1]).locate(path).level == granted
    assert path_policy_entry(some_rules) == path_policy_entry(some_rules[::-1])
    while path := os.path.dirname(path):
        assert judged.locate(path, True).reach >= granted


def test_the_stored_policy_decides_as_the_rules_do():
    policy = make_policy(path_policy_entry(presets.get_preset("agent-safe")))
    assert policy.judge("fs.write", path_arguments("output/a"))[0] == "allow"
    assert policy.judge("fs.write", path_arguments("output/a", guard="protected"))[0] == "deny"
    assert policy.judge("fs.read", path_arguments("caf\udce9.key"))[0] == "deny"
    assert policy.judge("fs.read", path_arguments("caf\udce9.txt"))[0] == "allow"
    assert argument_path(path_arguments("caf\udce9")) == "caf\udce9"


@pytest.mark.parametrize(
    "arguments",
    [
        None,
        {},
        {"path": 1},
        {"path": "a/../b"},
        {"path": "a", "path_hex": "62"},
        {"path": "a", "path_hex": "z"},
    ],
)
def test_arguments_that_name_no_path_are_denied(arguments):
    assert decide_path_action(PathRules(rules("write **")), "fs.read", arguments) == "deny"


def test_preset_helpers(monkeypatch):
    monkeypatch.setattr(presets, "PRESETS", dict(presets.PRESETS))
    assert presets.list_presets() == ["agent-safe", "development", "full-access", "read-only", "view-only"]
    presets.register_preset("mine", [{"pattern": "*.md", "permission": "view"}])
    assert presets.get_preset_dicts("mine") == [
        {"pattern": "*.md", "permission": "view", "type": "glob", "priority": 0}
    ]
    extended = presets.extend_preset("development", rules("view /a"), rules("read /secrets/x/**"))
    assert [rule.priority for rule in extended[-2:]] == [0, 100]
    assert PathRules(extended).explain("secrets/x/y").permission == "read"
    with pytest.raises(ValueError, match="already"):
        presets.register_preset("mine", [])
    with pytest.raises(ValueError, match="choose from agent-safe"):
        presets.get_preset("safe")
