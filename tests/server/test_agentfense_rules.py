"""Rules in AgentFense's dialect, against a model of how AgentFense itself decides."""

import itertools
import re
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.errors import InputError
from agentboundary.policy.paths import PathRules, PermissionRule, decide_path_action
from agentboundary.server.agentfense_rules import translate

LEVELS = ["none", "view", "read", "write"]
NAMES = ["a", "b", "c.py", ".env"]
PATHS = ["/" + "/".join(names) for depth in (1, 2, 3) for names in itertools.product(NAMES, repeat=depth)]
PATHS += ["/a/b/a/c.py", "/b/b/a/b/.env"]


def fits(pattern, path):
    """Wildcards stay within a segment."""
    wanted, names = pattern.replace("[^", "[!").split("/"), path.split("/")
    return len(wanted) == len(names) and all(map(fnmatchcase, names, wanted))


def matches(rule, path):
    pattern = "/" + rule.pattern.strip("/")
    if rule.type == "file":
        return path == pattern
    if rule.type == "directory":
        return f"{path}/".startswith(pattern.rstrip("/") + "/")
    if pattern.count("**") == 1:
        top, rest = (part.strip("/") for part in pattern.split("**"))
        top = f"/{top}" if top else ""
        is_below = path.startswith(f"{top}/") and fits(rest or "*", path.rpartition("/")[2])
        if "/" not in rest and (path == top or is_below):
            return True
    return fits(pattern, path)


def precedence(rule):
    text = rule.pattern
    score = 100 if text.startswith("/") else 0
    score += 0 if text.startswith("**") else 50
    score += text.index("**") if "**" in text else 0
    score += 0 if "*" in text else 200
    return rule.priority, ["glob", "directory", "file"].index(rule.type), score


def agentfense_level(rules, path):
    """Where a tie leaves it undefined, the least that it could be."""

    def own_level(place):
        matching = [rule for rule in rules if matches(rule, place)]
        best = max(map(precedence, matching), default=None)
        return min((LEVELS.index(r.permission) for r in matching if precedence(r) == best), default=0)

    ancestors = [path[: slash.start()] for slash in re.finditer("/", path)][1:]
    return own_level(path) if all(map(own_level, ancestors)) else 0


def rules_of(segments, starts=("", "/"), levels=LEVELS):
    def joined(parts, starts):
        names = st.lists(st.sampled_from(parts), min_size=1, max_size=3).map("/".join)
        return st.tuples(st.sampled_from(starts), names, st.sampled_from(["", "", "/"])).map("".join)

    common = {"permission": st.sampled_from(levels), "priority": st.sampled_from([0, 0, 0, 10, -1])}
    glob = st.builds(PermissionRule, joined(segments, starts), type=st.just("glob"), **common)
    plain = st.builds(
        PermissionRule, joined(NAMES, starts), type=st.sampled_from(["file", "directory"]), **common
    )
    base = st.builds(PermissionRule, st.sampled_from(["**/*", "/**", "**"]), **common)
    return st.lists(st.one_of(glob, glob, plain, base), max_size=6)


WILD = [*NAMES, "*", "**", "**", "*.py", ".env*", "?", "[ab]", "[^a]"]


@settings(max_examples=400)
@given(rules_of(WILD))
def test_no_path_gets_more_than_agentfense_gives(rules):
    ours = PathRules(translate(rules))
    for path in PATHS:
        theirs = agentfense_level(rules, path)
        for is_directory in (False, True):
            position = ours.locate(path, is_directory)
            assert max(position.level, position.reach) <= theirs, path


@settings(max_examples=150)
@given(st.one_of(rules_of([*NAMES, "*", "*.py", "[ab]"], starts=["/"]), rules_of(WILD, levels=["write"])))
def test_no_path_gets_less_where_gitignore_reads_the_restrictions_alike(rules):
    ours = PathRules(translate(rules))
    for path in PATHS:
        assert ours.locate(path).level == ours.locate(path, True).level == agentfense_level(rules, path), path


@pytest.mark.parametrize(
    ("rules", "path", "level"),
    [
        ([("*.txt", "read"), ("/sub", "view")], "a.txt", "read"),
        ([("*.txt", "read"), ("/sub", "view")], "sub/a.txt", "none"),
        ([("**/*", "read"), ("/src/*", "write")], "src/deep/a", "read"),
        ([("**/*", "read"), ("*.txt", "none")], "sub/a.txt", "none"),
        ([("**/*", "read"), ("**/secrets/**", "none", "glob", 100)], "secrets/db.txt", "none"),
        ([("**/*", "read"), ("**/secrets/**", "none", "glob", 100)], "a/b/secrets/c/d", "none"),
        ([("**/*", "write"), ("**/config/**", "read", "glob", 1)], "config/a/b", "read"),
        ([("**/*.md", "none"), ("/docs/**", "write")], "docs/a.md", "write"),
        ([("**/*", "read"), ("/a/**", "none"), ("/a/b", "write", "file", 9)], "a/b", "none"),
        ([("**/*", "view"), ("/a [1]/*", "write", "file")], "a [1]/*", "write"),
        ([("**/*", "view"), ("/a [1]/*", "write", "file")], "a 1/b", "view"),
        ([("/", "read", "directory")], "a/b", "read"),
    ],
)
def test_examples(rules, path, level):
    assert PathRules(translate(PermissionRule(*rule) for rule in rules)).explain(path).permission == level


def test_a_grant_on_files_lets_no_folder_be_made():
    rules = PathRules(
        translate([PermissionRule("**/*", "read"), PermissionRule("**/*.md", "write", priority=1)])
    )
    assert decide_path_action(rules, "fs.write", {"path": "docs/a.md"}) == "allow"
    assert decide_path_action(rules, "fs.write", {"path": "new", "directory": True}) == "deny"


@pytest.mark.parametrize(
    "pattern", ["", "/", "[", "**.py", "/a**", "[!a]", "[]a]", "[a-]", "../a", "!a", "a\\"]
)
def test_a_pattern_that_the_two_could_read_differently_is_refused(pattern):
    with pytest.raises(InputError, match="bad pattern"):
        translate([PermissionRule(pattern, "none")])
