"""What the presets hide by name, and which grants reveal it."""

import fnmatch
import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentboundary.errors import InputError
from agentboundary.policy.overruled import void_grants
from agentboundary.policy.paths import PathRules, PermissionRule, path_policy_entry
from agentboundary.policy.presets import get_preset, get_preset_dicts, list_presets, resolve_rules
from tests.policy.test_paths import GLOBS, PATHS, level, rules

SECRET = """
.env .env.local .env.production.local .envrc prod.env .env.local.php .dev.vars .env/prod .envs/.production/.django
id_rsa id_rsa.bak deploy_ed25519 id_ed25519_sk .ssh/config .ssh/id_rsa.pub .gnupg/x/y .ssh/node_modules/a/b
.netrc _netrc .pypirc .git-credentials .pgpass .docker/config.json .bash_history
.aws/credentials .kube/config kubeconfig prod.kubeconfig service-account.json credentials.json gcp-credentials.json
app-firebase-adminsdk-x1.json client_secret_1.json .config/gcloud/x.db .cargo/credentials.toml credentials/aws
terraform.tfstate prod.tfstate.backup prod.tfvars a.auto.tfvars.json secrets.yaml secrets.prod.yml
cert.p12 release.jks debug.keystore tls.key server.pem example.com.key vault.kdbx secrets/db.txt
node_modules/id_rsa node_modules/a/.env .venv/.env
""".split()  # noqa: SIM905
ORDINARY = """
credentials.py credentials.ts CredentialsProvider.java secrets.py app/secrets/__init__.py pkg/credentials/aws.go
docs/credentials.md .env.example .env.local.sample .env.template example.env .envoy.yaml env.py environment.yml
terraform.tfvars.example example.tfvars secrets.example.yaml chart/templates/secrets.yaml serviceaccount.yaml
id_rsa.pub test_rsa.py key.py keys.json cacert.pem .npmrc main.tf kubeconfig.go .env/bin/python .env/pyvenv.cfg
.venv/lib/python3.11/site-packages/grpc/roots.pem node_modules/ssh2/test/id_rsa node_modules/@a/b/secrets/c.json
""".split()  # noqa: SIM905


@pytest.mark.parametrize("preset", list_presets())
def test_every_preset_but_full_access_hides_secrets_at_any_depth_and_in_any_case(preset):
    judged = PathRules(get_preset(preset))
    paths = [
        f"{above}{spell(path)}" for path in SECRET for above in ("", "a/b/") for spell in (str, str.upper)
    ]
    assert [path for path in paths if judged.locate(path).level] == (paths if preset == "full-access" else [])
    assert [path for path in ORDINARY if not judged.locate(path).level] == []


@pytest.mark.parametrize(
    ("lines", "path", "expected"),
    [
        (["read /tests/certs/**/*.key"], "tests/certs/a/b.key", "read"),
        (["read /tests/certs/**/*.key"], "tests/b.key", "none"),
        (["read /tests/certs/**/*.key"], "tests/certs/b.pem", "none"),
        (["read /tests/certs/**/*.key"], "tests/certs/.ssh/b.key", "none"),
        (["read /tests/**/*.key", "write /tests/certs/**"], "tests/certs/b.key", "read"),
        (["read /tests/**/*.key", "none *.key"], "tests/b.key", "none"),
        (["write /tests/**/*.key"], "tests/b.key", "write"),
        (["view .env*"], "a/.env", "view"),
        (["read **/secrets/**"], "a/secrets/b", "read"),
        (["read **/secrets/**"], "secrets/b", "read"),
        (["read /tests/certs/**"], "tests/certs/b.key", "none"),
        (["read /tests/*"], "tests/b.key", "none"),
        (["read *.json"], "credentials.json", "none"),
        (["read .*"], ".env", "none"),
        (["read /tests/** 1"], "tests/b.key", "read"),
        (["read /b.key -1"], "b.key", "none"),
    ],
)
def test_only_a_grant_that_names_a_secret_reveals_it(lines, path, expected):
    assert level("development", lines, path) == level("development", lines[::-1], path) == expected


def test_a_hidden_folder_leads_to_a_grant_that_names_what_is_in_it():
    judged = PathRules(resolve_rules("agent-safe", rules("read /secrets/public/**", "read *.txt")))
    assert [judged.explain(path).listable for path in ("secrets/", ".ssh/")] == [True, False]


def test_a_grant_that_can_never_apply_is_found_before_any_file_is_met():
    own = rules("read /logs/**/*.log", "none *.log", "write /src/**", "none /src/gen/**", "read /t/**/*.key")
    found = [notice for _, notice in void_grants(PathRules(resolve_rules("development", own)))]
    assert found == [
        "The grant 'read /logs/**/*.log' does not apply to what it names: 'none *.log' overrules it."
    ]


def test_ordinary_names_take_the_quick_way():
    state = PathRules(get_preset("development")).locate("src", True)._state
    names = ["main.py", "package.json", "README.md", "index.d.ts", "Makefile", "lib", "a.yaml", ".gitignore"]
    assert not [name for name in names for may_match in state.may_match if may_match(name)]


@pytest.mark.parametrize("preset", list_presets())
def test_a_preset_is_stored_as_the_schema_says_and_read_back_whole(preset):
    stored = json.loads(json.dumps(get_preset_dicts(preset)))
    jsonschema.validate(
        stored, json.loads((Path(__file__).parents[2] / "docs/schemas/path-rules.json").read_text())
    )
    assert list(PathRules(stored).rules) == get_preset(preset)
    assert path_policy_entry(stored) == path_policy_entry(get_preset(preset)[::-1])


@pytest.mark.parametrize(
    "more",
    [
        {"also": ["b"]},
        {"stand_in": True},
        {"unless": ["b"]},
        {"secret": ""},
        {"secret": "key", "also": "b"},
        {"secret": "key", "also": [1]},
        {"secret": "key", "unless": 1},
        {"secret": "key", "unless": ["**"]},
        {"secret": "key", "also": ["[b"]},
        {"secret": "key", "permission": "read"},
        {"secret": "key", "stand_in": True, "if_credential": True},
    ],
)
def test_a_malformed_rule_for_secrets_is_refused(more):
    with pytest.raises(InputError):
        PermissionRule.from_dict({"pattern": "a", "permission": "none"} | more)


@given(st.text("ab.*?", min_size=1, max_size=6), st.text("abAB.", min_size=1, max_size=6))
@settings(max_examples=500)
def test_the_quick_test_misses_no_name(glob, name):
    judged = PathRules(
        [
            *rules("read **"),
            PermissionRule(f"x{glob}" if not glob.strip("*.") else glob, "none", secret="key"),
        ]
    )
    if name.strip("."):
        assert (judged.locate(name).level == 0) == fnmatch.fnmatchcase(name.lower(), judged.rules[1].pattern)


@given(
    st.lists(st.builds(PermissionRule, GLOBS, st.sampled_from(["none", "read", "write"])), max_size=4), PATHS
)
@settings(max_examples=300)
def test_a_rule_for_secrets_only_lowers_levels_and_what_is_left_can_be_reached(others, path):
    secret = PermissionRule("ab", "none", secret="key", also=("**/.a/**",), unless=("**/b/**",))
    judged = PathRules([secret, *others])
    granted = judged.locate(path).level
    assert (
        PathRules([*others[::-1], secret]).locate(path).level
        == granted
        <= PathRules(others).locate(path).level
    )
    while path := path.rpartition("/")[0]:
        assert judged.locate(path, True).reach >= granted
