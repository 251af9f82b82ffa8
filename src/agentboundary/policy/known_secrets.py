"""The names under which secrets are usually kept, as the rules that the presets share."""

from typing import Any

from agentboundary.policy.paths import Permission, PermissionRule

# Installed packages are public, and ship certificates, test keys and folders named "secrets".
_LIBRARIES = "**/node_modules/*/** **/site-packages/*/** **/dist-packages/*/** **/vendor/bundle/**"
_TEMPLATES = "*example *sample *template *.tmpl *.tpl *.dist"
_SOURCE_EXTENSIONS = (
    "py pyi pyc js mjs cjs jsx ts mts cts tsx map vue svelte go rs c cc cpp h hpp o d java kt scala class cs "
    "rb erb php swift dart ex exs proto tf html css scss md mdx rst"
)
_DATA_EXTENSIONS = "json yaml yml toml ini xml csv properties conf cfg"


def _each(forms: str, words: str) -> str:
    return " ".join(form.format(word) for form in forms.split() for word in words.split())


def _secret(kind: str, patterns: str, unless: str = "", **more: Any) -> PermissionRule:
    first, *others = patterns.split()
    return PermissionRule(
        first, Permission.NONE, secret=kind, also=tuple(others), unless=tuple(unless.split()) or None, **more
    )


SECRETS = [
    _secret(
        "environment file",
        ".env* *.env *.env.local *.env.bak .dev.vars .dev.vars.*",
        f"{_TEMPLATES} *example.env *sample.env *template.env .env.defaults .env.schema .env.d.ts .envoy*",
        stand_in=True,
    ),
    _secret(
        "secret settings",
        f"{_each('secrets.{} *.secrets.{}', 'json yaml yml toml')} secrets.*.yaml secrets.*.yml secrets.*.json "
        "secrets.properties secrets.ini secrets.txt secret.yaml secret.yml secret.json .secrets *.secret "
        "*.tfvars *.tfvars.json local.settings.json",
        f"{_LIBRARIES} {_each('*{0}.json *{0}.y*ml *{0}.tfvars', 'example sample template')} "
        "**/templates/secret*.y*ml",  # a Helm chart's, which holds no values
        stand_in=True,
    ),
    _secret(
        "private key or key store",
        _each(
            "*.{}", "key pem p12 pfx pkcs12 p8 ppk jks jceks bks keystore keyring keychain keychain-db keytab"
        )
        + " *.kdb *.kdbx *.psafe3 *.ovpn *.key.bak *.pem.bak secring.gpg",
        f"{_LIBRARIES} cacert.pem",
    ),
    _secret(
        "SSH key",
        f"{_each('*_{0} id_{0}[-_.]*', 'rsa dsa ecdsa ed25519')} ssh_host_*_key",
        f"{_LIBRARIES} *.pub {_each('*.{}', 'py js ts go rs c h md')}",
    ),
    _secret(
        "login file",
        ".netrc _netrc .pypirc .git-credentials .pgpass pgpass.conf .my.cnf .mylogin.cnf .htpasswd .dockercfg "
        "**/.docker/config.json **/gh/hosts.yml **/.config/hub **/.m2/settings.xml **/.composer/auth.json "
        "**/.codex/auth.json **/.vscode/sftp.json sftp-config.json .ftpconfig .vault-token .vault_pass* "
        ".terraformrc .sentryclirc .*_history",
        _LIBRARIES,
    ),
    _secret(
        "cloud or cluster credentials",
        f"credentials .credentials {_each('credentials.{}', _DATA_EXTENSIONS)} credentials.txt credentials.db "
        "credentials*.json *credentials.json *credentials.csv *accesskeys.csv client_secret*.json "
        "service-account*.json service_account*.json serviceaccount*.json *service-account.json "
        "*-adminsdk-*.json kubeconfig kubeconfig.y*ml *.kubeconfig .s3cfg .boto rclone.conf *.publishsettings",
        f"{_LIBRARIES} *example.json *sample.json *template.json",
    ),
    _secret("Terraform state", "*.tfstate *.tfstate.*backup *.tfstate.bak terraform.tfstate.*", _LIBRARIES),
    _secret(
        "folder of secrets",
        f"/secrets/** {_each('**/.{}/**', 'secrets ssh gnupg aws azure kube')} **/.config/gcloud/**",
        _LIBRARIES,
    ),
    # Deeper down, these are just as often packages of source code, and .env a virtual environment.
    _secret(
        "file in a folder of secrets",
        _each("**/{}/**/*", "secrets credentials .env .envs"),
        f"{_LIBRARIES} {_TEMPLATES} {_each('*.{}', _SOURCE_EXTENSIONS)} py.typed package.json .gitignore "
        f".gitkeep **/__pycache__/** {_each('**/.env/{}', 'bin/** lib/** lib64 include/** share/** pyvenv.cfg')}",
        stand_in=True,
    ),
    _secret(
        "package manager settings with a credential",
        ".npmrc .yarnrc .yarnrc.yml pip.conf pip.ini",
        if_credential=True,
    ),
]
