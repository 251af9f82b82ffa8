"""The caller's time zone and certificate authorities."""

import os
import shutil

import pytest
import tzdata

from tests.sandbox.filesystem.mounted import write
from tests.sandbox.support import SECRET

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nTUlJQg==\n-----END CERTIFICATE-----\n"
KEY = "-----BEGIN PRIVATE KEY-----\nS0VZ\n-----END PRIVATE KEY-----\n"


def test_the_time_zone(open_sandbox, monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    sandbox = open_sandbox()
    assert sandbox.run("date +%z").stdout == sandbox.session().exec("date +%z").stdout == "+0900\n"
    assert sandbox.run("date +%z", env={"TZ": "UTC0"}).stdout == "+0000\n"


def test_a_time_zone_in_a_file_of_the_caller(open_sandbox, monkeypatch, tmp_path):
    zones = os.path.dirname(tzdata.__file__)
    monkeypatch.setenv("TZ", f":{shutil.copy(f'{zones}/zoneinfo/Asia/Tokyo', tmp_path)}")
    assert open_sandbox().run("date +%z").stdout == "+0900\n"


@pytest.mark.parametrize("name", ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT"])
def test_a_bundle_comes_without_its_keys(open_sandbox, monkeypatch, tmp_path, name):
    write(tmp_path, {"company.pem": f"# {SECRET}\n{CERTIFICATE}{KEY}{CERTIFICATE}"})
    monkeypatch.setenv(name, str(tmp_path / "company.pem"))
    result = open_sandbox().run(f'cat "${name}"; echo >> "${name}"')
    assert (result.stdout, "Read-only" in result.stderr) == (CERTIFICATE * 2, True)


def test_a_folder_of_certificates(open_sandbox, monkeypatch, tmp_path):
    write(tmp_path, {"trust/ca.pem": CERTIFICATE, "trust/ca.key": KEY})
    (tmp_path / "trust/0a1b2c3d.0").symlink_to("ca.pem")
    monkeypatch.setenv("SSL_CERT_DIR", f"{tmp_path}/trust:{tmp_path}/none")
    assert (
        open_sandbox().run('cd "$SSL_CERT_DIR"; ls; cat *.0').stdout == f"0a1b2c3d.0\nca.pem\n{CERTIFICATE}"
    )


def test_what_names_no_certificate_is_left_out(open_sandbox, monkeypatch, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "pipe"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none"))
    assert open_sandbox().run("echo ${PIP_CERT-unset} ${SSL_CERT_FILE-unset}").stdout == "unset unset\n"


def test_the_rules_decide_on_a_bundle_in_the_project(open_sandbox, monkeypatch, project):
    write(project, {"ca.crt": CERTIFICATE, "secrets/ca.crt": CERTIFICATE})
    monkeypatch.setenv("PIP_CERT", str(project / "ca.crt"))
    monkeypatch.setenv("SSL_CERT_FILE", str(project / "secrets/ca.crt"))
    assert open_sandbox().run('cat "$PIP_CERT" "$SSL_CERT_FILE"').stdout == CERTIFICATE
