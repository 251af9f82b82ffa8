"""A new rule's `unless` either leaves out what it seems to, or is refused with what to write instead."""

import re
from dataclasses import replace

import pytest

from agentboundary.errors import InputError
from agentboundary.policy.actions import make_policy
from agentboundary.policy.paths import PathRules, PermissionRule, path_policy_entry
from agentboundary.policy.presets import extend_preset, get_preset, register_preset, resolve_rules
from agentboundary.sandbox import InvalidConfigurationError, Sandbox

LOCKS = {"pattern": "/out/**", "permission": "write", "unless": "*.lock"}


def level(rules, path):
    return PathRules(resolve_rules("full-access", rules)).explain(path).permission


@pytest.mark.parametrize(
    ("rule", "left_out", "covered"),
    [
        ({"pattern": "/out/**", "unless": "*.lock"}, "out/a.lock", "out/a"),
        ({"pattern": "/out/*", "unless": "*.lock"}, "out/sub/a.lock", "out/a"),
        ({"pattern": "/out", "type": "directory", "unless": "/out/a.lock"}, "out/a.lock", "out/a"),
        ({"pattern": "build", "unless": "*.lock"}, "a/build/a.lock", "a/build/a"),
        ({"pattern": "test*", "unless": "*.lock"}, "tests/a.lock", "tests/a"),
        ({"pattern": "/out/", "unless": "keep/"}, "out/a/keep/b", "out/a/b"),
        ({"pattern": "*.log", "unless": "/keep/**"}, "keep/a/b.log", "a.log"),
        ({"pattern": "*.log", "unless": "/keep/*"}, "keep/a/b.log", "a.log"),
        ({"pattern": "*.log", "unless": "keep/"}, "a/keep/b.log", "a.log"),
        ({"pattern": "/out/**", "unless": "*.lock", "secret": "key"}, "out/a.lock", "out/a"),
        ({"pattern": "/out/**", "unless": "/out/keep/**", "secret": "key"}, "out/keep/a", "out/a"),
    ],
)
def test_one_that_would_not_work_is_refused_and_the_advice_works(rule, left_out, covered):
    rule = PermissionRule(permission="none", **rule)
    assert PathRules([*get_preset("full-access"), rule]).explain(left_out).permission == "none"
    with pytest.raises(InputError, match="would not leave that out") as raised:
        level([rule], left_out)
    if found := re.search(r"Write unless '(.*)'", str(raised.value)):
        advised = [replace(rule, unless=found[1])]
    else:
        found = re.search(r"add a rule for '(.*)' with priority (\d+)", str(raised.value))
        advised = [replace(rule, unless=None), PermissionRule(found[1], "write", priority=int(found[2]))]
    assert (level(advised, left_out), level(advised, covered)) == ("write", "none")


@pytest.mark.parametrize(
    ("rule", "left_out", "covered"),
    [
        ({"pattern": "*.json", "unless": "package.json"}, "a/package.json", "a/b.json"),
        ({"pattern": ".env*", "unless": ".env.example"}, ".env.example", ".env.local"),
        ({"pattern": "*.log", "unless": "keep*"}, "keep.log", "a.log"),
        ({"pattern": "/out/*", "unless": "*.lock", "exact": True}, "out/a.lock", "out/a"),
        ({"pattern": "*.lic", "unless": "**/vendor/**", "secret": "key"}, "vendor/a.lic", "a.lic"),
    ],
)
def test_one_that_picks_among_file_names_works(rule, left_out, covered):
    rules = [rule | {"permission": "none"}]
    assert (level(rules, left_out), level(rules, covered)) == ("write", "none")


def test_each_way_to_give_a_rule_checks_it_and_the_presets_pass(tmp_path):
    for give in (
        lambda: register_preset("locks", [LOCKS]),
        lambda: extend_preset("read-only", None, [LOCKS]),
    ):
        with pytest.raises(InputError, match=re.escape("'/out/**/*.lock'")):
            give()
    with pytest.raises(InvalidConfigurationError, match="would not leave that out"):
        Sandbox.from_local(tmp_path, permissions=[LOCKS])
    assert resolve_rules(None, get_preset("agent-safe")) == get_preset("agent-safe")


def test_a_stored_rule_keeps_its_meaning():
    assert make_policy(path_policy_entry([LOCKS])).judge("fs.write", {"path": "out/a.lock"})[0] == "allow"
