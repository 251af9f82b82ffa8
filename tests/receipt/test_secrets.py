"""Which values are taken for secrets. The tokens are put together here, so that no scanner finds one in the file."""

import json
from pathlib import Path

import pytest

from agentboundary.adapters import import_logs
from agentboundary.ledger.opening import read_receipts
from agentboundary.receipt import secrets
from agentboundary.receipt.canonical import canonical_json
from agentboundary.receipt.sealing import ONLY_SECRETS, seal

ID = "01900000-0000-8000-8000-000000000000"
RANDOM = "Zq8xT3vB1nM7kL0pW5sD9fG2hJ4cR6yUe7Aa"
ROOT = Path(__file__).parents[2]

TOKENS = [
    *(
        start + RANDOM
        for start in ("sk-", "sk-ant-api03-", "sk-proj-", "sk_" + "live_", "rk_" + "test_", "whsec_")
    ),
    *(
        start + RANDOM
        for start in ("ghp_", "ghs_", "github_pat_", "glpat-", "xoxb-", "AIza", "ya29.", "npm_", "hf_")
    ),
    "AKIA" + RANDOM[:16].upper(),
    f"SG.{RANDOM}.{RANDOM}",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
]

IN_TEXT = [
    "psql postgres://app:{}@db.example.com/shop",
    "redis://:{}@cache:6379",
    "curl -H 'Authorization: Bearer {}' https://example.com",
    'curl -H "authorization: basic {}" https://example.com',
    'curl -H "X-Api-Key: {}" https://example.com',
    "curl -s -u admin:{} https://example.com",
    "curl 'https://example.com/v1?access_token={}&page=2'",
    'curl -d "{{\\"password\\": \\"{}\\"}}" https://example.com',
    """curl -d '{{"client_secret":"{}"}}' https://example.com""",
    "PGPASSWORD={} psql -h db",
    "export AWS_SECRET_ACCESS_KEY='{}' && make deploy",
    "aws configure set aws_secret_access_key {}",
    "deploy --password {} --verbose",
    "deploy --api-key={}",
    "mysql -u root -p{} shop",
    "sshpass -p {} ssh host",
    "docker login -u ci -p {} registry.example.com",
    "redis-cli -h cache -a {} ping",
    "Server=db;User Id=sa;Password={};",
    "database:\n  password: {}\n  port: 5432\n",
    'API_KEY = "{}"\n',
    "CREATE USER app WITH PASSWORD '{}';",
    'PASSWORD="{}" deploy',
    "db_password                  =            {}\n",
    "curl 'https://example.com/?a=1&b=2' -d '" + "x " * 3000 + "' -u admin:{}",
    "mysqldump " + "--ignore-table=shop.log " * 50 + "-p'{}' shop",
]

ORDINARY = [
    {
        "max_tokens": 1024,
        "token_count": 3,
        "tokens": ["a", "b"],
        "tokenizer": "cl100k_base",
        "maxToken": "12",
    },
    {"key": "colour", "keys": ["a"], "sort_key": "name", "idempotency_key": RANDOM, "public_key": RANDOM},
    {"next_token": RANDOM, "pageToken": RANDOM, "_meta": {"progressToken": "7"}, "token": "USDC"},
    {"commit": "9fceb02d0ae598e95dc970b74767f19372d61af8", "id": ID, "sha256": "ab" * 32},
    {"secret_name": "db", "password_file": "/run/db", "has_password": "yes", "secret": True, "password": ""},
    {"author": "ann", "bypass": "cache", "monkey": "x", "compass": "north", "authorization": {"amount": 5}},
    {
        "env": {"PWD": "/home/ann", "TOKEN": "${TOKEN}"},
        "names": ["API_TOKEN", "HOME"],
        "credentials": "include",
    },
    "git checkout task-1234567890-fix-the-login-page && pip install sk-learn-model-selection-guide",
    "docker run -u 1000:1000 -p 8080:80 image && mkdir -p out && ssh git@example.com",
    'curl -H "Authorization: Bearer $TOKEN" https://example.com:8443/@ann',
    'sh -c "curl example.com" && docker run -u 1000:1000 "image"',
    "docker login --password-stdin < key.txt; grep -rn password src/; TOKEN=$(cat file)",
    "def login(user: str, password: str, token: Token = None):\n    return connect(password=password)\n",
    'password = request.form["password"]\ntoken = get_token()\nself.api_key = api_key\nkey = "name"\n',
    'arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-1a2b3c, headers["authorization"] = "Basic " + x',
    "Reset the password for Ann, and tell her that the token expired.",
    'grep "-----BEGIN PRIVATE KEY-----" *.pem',
]


def recorded(arguments):
    sealed = seal(ID, canonical_json(arguments), ONLY_SECRETS)
    assert sealed is None or (sealed.openings, sealed.true_arguments(ID)) == (None, canonical_json(arguments))
    return json.loads(sealed.recorded) if sealed else arguments


@pytest.fixture(autouse=True, params=["one at a time", "all at once"])
def cue_search(request, monkeypatch):
    monkeypatch.setattr(secrets, "_PLAIN_SEARCH_BYTES", 0 if request.param == "all at once" else 2**60)
    monkeypatch.setattr(secrets.find_cues, "_match_all", None)


@pytest.mark.parametrize("token", TOKENS)
def test_a_providers_token_is_found_alone_and_in_text(token):
    assert recorded({"note": token})["note"].startswith("[secret:")
    before, _, after = recorded(f"echo {token} > out").partition("[secret:")
    assert (before, after[82:]) == ("echo ", " > out")
    assert token not in str(recorded({"by_name": {token: 1}}))


@pytest.mark.parametrize("secret", ["hunter2x", RANDOM, RANDOM * 300], ids=["short", "random", "long"])
@pytest.mark.parametrize("text", IN_TEXT)
def test_only_the_secret_is_taken_out_of_a_longer_text(text, secret):
    before, _, after = recorded({"command": text.format(secret)})["command"].partition("[secret:")
    assert before + secret + after[82:] == text.format(secret)


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "Password",
        "db_password",
        "PGPASSWORD",
        "passphrase",
        "pwd",
        "db_pass",
        "secret",
        "client_secret",
        "clientSecret",
        "token",
        "access_token",
        "refreshToken",
        "GITHUB_TOKEN",
        "api_key",
        "apiKey",
        "APIKey",
        "apikey",
        "X-Api-Key",
        "private_key",
        "secret_key",
        "aws_secret_access_key",
        "Authorization",
        "Cookie",
        "credentials",
        "SecretString",
        "password2",
    ],
)
def test_a_usual_name_is_enough(name):
    for arguments in (
        {name: "swordfish"},
        {"a": [{name: "swordfish"}]},
        [{"name": name, "value": "swordfish"}],
    ):
        assert "swordfish" not in str(recorded(arguments))


@pytest.mark.parametrize(
    "arguments",
    [
        {"password": 918273},
        {"auth": ["ann", "918273"]},
        {"credentials": {"user": "ann", "pin": "918273"}},
        {"command": ["deploy", "--password", "two words 918273", "--verbose"]},
        {"command": ["curl", "-u", "ann:918273", "https://example.com"]},
        {"command": ["deploy", "--password", "ghp_" + RANDOM + " 918273"]},
        {"command": "curl -H 'Cookie: theme=dark; sid=918273' https://example.com"},
        {"command": "curl -u ann:hunter2 --proxy-user bo:918273 https://example.com"},
        {"command": "mysql -p'a;918273' shop"},
        {"content": json.dumps({"password": 'a"918273'})},
        {"content": "password: " + "a" * 5000 + "918273"},
        {"url": "amqp://app:p@ss918273@broker/vhost"},
    ],
)
def test_other_usual_forms(arguments):
    assert "918273" not in str(recorded(arguments))


def test_a_real_private_key_is_found_in_each_of_its_forms():
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    for kind, encryption in [
        (form.PrivateFormat.PKCS8, form.NoEncryption()),
        (form.PrivateFormat.OpenSSH, form.NoEncryption()),
        (form.PrivateFormat.TraditionalOpenSSL, form.BestAvailableEncryption(b"x")),
    ]:
        pem = key.private_bytes(form.Encoding.PEM, kind, encryption).decode()
        for text in (pem, pem.replace("\n", "\r\n"), json.dumps({"k": pem}), f"cat > k <<END\n{pem}END\n"):
            left = recorded({"content": text})["content"]
            assert [line for line in pem.splitlines()[1:-1] if len(line) > 3 and line in left] == []


@pytest.mark.parametrize(
    "text",
    ['TOKEN="$(rm -rf /work)"', "-----BEGIN PRIVATE KEY-----\nrm -rf /work\n", "password=x;rm -rf /work"],
)
def test_a_command_next_to_a_secrets_name_stays_in_sight(text):
    assert "rm -rf /work" in recorded(text)


@pytest.mark.parametrize("arguments", ORDINARY)
def test_ordinary_arguments_stay_readable(arguments):
    assert recorded(arguments) == arguments


@pytest.mark.parametrize("vendor", sorted(path.parent.name for path in ROOT.glob("adapters/*/samples")))
def test_nothing_in_the_vendors_samples_is_taken_for_a_secret(vendor, tmp_path):
    for number, sample in enumerate(sorted((ROOT / "adapters" / vendor / "samples").iterdir())):
        import_logs(vendor, sample, tmp_path / str(number), final=True)
        assert "[secret" not in str(list(read_receipts(tmp_path / str(number), with_arguments=True)))
