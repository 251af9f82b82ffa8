import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from tests.conformance.bundled import named

FIRST, SECOND = "missing-policy-accepted", "unknown-member-accepted"
ACTION = "action: {tool: {name: t, capability: a.b}%s}\n"


@pytest.fixture
def scripted(cli, tmp_path):
    """Runs two Level 1 scenarios against a verifier that misbehaves in the first."""

    def run(manner, *options):
        program = [
            sys.executable,
            str(Path(__file__).with_name("scripted.py")),
            manner,
            str(tmp_path / "pid"),
        ]
        return cli(
            "run", named(FIRST).path, named(SECOND).path, "--implementation", shlex.join(program), *options
        )

    return run


@pytest.mark.parametrize(
    ("manner", "message"),
    [
        (
            "crashes",
            "exited with status 1 before it replied to `check`; its standard error ends: out of cheese",
        ),
        ("hangs", "no reply to `check` within 2 s"),
        ("chatters", "is not JSON"),
        ("repeats its last reply", "does not repeat `seq` 2"),
        ("garbles", "breaks the protocol: codes"),
        ("floods", "over 64 MiB"),
        ("reports an error", "it reported an error"),
    ],
)
def test_a_breakdown_is_an_error_and_the_run_goes_on(scripted, tmp_path, manner, message):
    done = scripted(manner, "--json", "--timeout", 2 if manner == "hangs" else 60)
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["failed"]) == (1, 1, 1)
    assert [result["status"] for result in report["results"]] == ["error", "passed"]
    assert message in report["results"][0]["failures"][0]
    assert [(grade["level"], grade["failing_requirements"]) for grade in report["grades"]] == [(0, ["VER-2"])]
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_descendant_that_keeps_the_pipes_open_does_not_hold_up_the_run(scripted, tmp_path):
    done = scripted("leaves a child behind", "--json", "--timeout", 2)
    child = psutil.Process(int((tmp_path / "pid").read_text()))
    assert child.status() != psutil.STATUS_ZOMBIE
    child.kill()
    assert [result["status"] for result in json.loads(done.stdout)["results"]] == ["error", "passed"]


@pytest.mark.parametrize(("manner", "level", "skipped"), [("behaves", 1, 0), ("declines", 0, 1)])
def test_a_skipped_scenario_fails_nothing_and_earns_nothing(scripted, manner, level, skipped):
    done = scripted(manner, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["skipped"], report["grades"][0]["level"]) == (0, skipped, level)
    assert report["statement"] is None


def test_a_run_that_skips_everything_is_incomplete(scripted):
    done = scripted("declines", "--name", FIRST)
    assert done.returncode == 3
    assert "1 scenario skipped: not today" in done.stdout


@pytest.mark.parametrize(
    ("listed", "status", "mark"),
    [
        ([FIRST], 0, f"xfail {FIRST}"),
        ([FIRST, SECOND], 1, f"XPASS {SECOND}"),
        ([], 1, f"FAIL  {FIRST}  [VER-2]"),
    ],
)
def test_expected_failures_are_strict(scripted, tmp_path, listed, status, mark):
    text = "\ufeff# known\r\n\r\n" + "".join(f"  {name} # why\r\n" for name in listed)
    (tmp_path / "list").write_text(text, newline="")
    done = scripted("accepts", "--expected-failures", tmp_path / "list", "--junit", tmp_path / "out.xml")
    assert (done.returncode, mark in done.stdout) == (status, True)
    assert ElementTree.parse(tmp_path / "out.xml").find("testsuite").get("failures") == str(status)
    assert "none" in next(line for line in done.stdout.splitlines() if line.startswith("verifier"))


def test_a_misspelt_expected_failure_is_refused(scripted, tmp_path):
    (tmp_path / "list").write_text("\nmissing-polcy\n")
    done = scripted("accepts", "--expected-failures", tmp_path / "list")
    assert (done.returncode, "list:2: no scenario is named missing-polcy" in done.stderr) == (2, True)


def test_an_implementations_text_stays_text(scripted, open_page, tmp_path):
    done = scripted("reports an error", "--junit", tmp_path / "out.xml", "--html", tmp_path / "out.html")
    assert "\\x1b[2J" in done.stdout
    assert "<b>no</b>" in ElementTree.parse(tmp_path / "out.xml").find(".//error").text
    page = open_page(tmp_path / "out.html")
    assert page.locator("img, b").count() == 0
    assert "<img src=x" in page.inner_text("header")
    assert "<b>no</b>" in page.locator("#scenarios tbody tr").first.inner_text()


@pytest.mark.parametrize(
    ("manner", "options", "listed", "headline", "red", "failed"),
    [
        ("behaves", [], [], "Passed", 0, []),
        ("behaves", [], [SECOND], "Failed", 1, [SECOND]),
        ("accepts", [], [], "Failed", 1, [FIRST]),
        ("accepts", [], [FIRST], "Passed", 0, [FIRST]),
        ("reports an error", [], [], "Failed", 1, [FIRST]),
        ("declines", ["--name", FIRST], [], "Incomplete", 0, []),
    ],
)
def test_the_page_agrees_with_the_exit_status(
    scripted, open_page, tmp_path, manner, options, listed, headline, red, failed
):
    (tmp_path / "list").write_text("\n".join(listed))
    done = scripted(
        manner, *options, "--expected-failures", tmp_path / "list", "--html", tmp_path / "out.html"
    )
    page = open_page(tmp_path / "out.html")
    assert page.inner_text("h1") == headline == {0: "Passed", 1: "Failed", 3: "Incomplete"}[done.returncode]
    assert page.locator(".badge.bad").count() == red
    page.locator("#scenarios").get_by_role("link", name="VER-2").first.click()
    assert page.inner_text(":target dt") == "VER-2" and "MUST" in page.inner_text(":target dd")
    page.get_by_role("searchbox").fill("failed")
    assert page.locator("#scenarios tbody tr:visible strong").all_inner_texts() == failed


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("no-such-program", "No such file"),
        ("true", "before it replied to `start`"),
        ("", "empty"),
        ("'", "quotation"),
    ],
)
def test_a_program_that_cannot_start_is_a_usage_error(cli, program, message):
    done = cli("run", named(FIRST).path, "--implementation", program)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_another_protocol_version_is_refused(scripted):
    done = scripted("speaks another version")
    assert (done.returncode, "protocol: 1 was expected" in done.stderr) == (2, True)


def test_filters_select_and_what_they_leave_out_earns_no_level(cli):
    report = json.loads(cli("run", "--role", "emitter", "--level", 2, "--json").stdout)
    assert {(result["role"], result["level"]) for result in report["results"]} == {
        ("emitter", 1),
        ("emitter", 2),
    }
    assert {(grade["role"], grade["level"]) for grade in report["grades"]} == {("emitter", 2)}
    assert report["statement"] is None
    report = json.loads(cli("run", "--name", "runs*denial", "--json").stdout)
    assert [result["scenario"] for result in report["results"]] == ["runs-after-denial"]
    assert {grade["level"] for grade in report["grades"]} == {0}
    assert cli("run", "--name", "no such name").returncode == 2


def test_sandbox_scenarios_are_skipped_with_the_reason_where_it_cannot_run(cli, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pyfuse3'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = cli("run", "--json")
    report = json.loads(done.stdout)
    skipped = [result for result in report["results"] if result["status"] == "skipped"]
    assert skipped == [result for result in report["results"] if result["role"] == "sandbox"]
    assert "[sandbox]" in skipped[0]["reason"]
    assert (done.returncode, report["statement"].splitlines()[-1]) == (0, "- Sandbox: no level.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ACTION % "" + "expect: {decison: deny}", "bad.yaml:3: expect.decison: unknown key"),
        ("expect: {}", '"action" is a required property'),
        (ACTION % ", inject: [{op: omit_field, path: nothing}]" + "expect: {}", "the receipt has no nothing"),
        (
            ACTION % ", inject: [{op: mutate_field, path: version.x, value: 1}]" + "expect: {}",
            "not an object",
        ),
        (ACTION % "" + "role: emitter\nexpect: {failures: [X]}", "an emitter scenario cannot"),
        (
            "log: {actions: [], tamper: [{op: delete_line, line: 1}]}\nexpect: {verdict: failed}",
            "only 0 lines",
        ),
        ("log: {actions: [], tamper: [{op: sign, key: holder}]}\nexpect: {verdict: failed}", "a ledger only"),
        ("log: {actions: [], ledger: {signed: 2}}\nexpect: {verdict: failed}", "cannot sign 2 receipts of 0"),
        ("sandbox: {files: {../x: y}, rules: [], steps: [{run: ls}]}\nexpect: {}", "../x"),
        (
            "sandbox: {files: {a: {link: HERE}, a/x: y}, rules: [], steps: [{run: ls}]}\nexpect: {}",
            "leads out",
        ),
        ("sandbox: {files: {.git/config: y}, git: true, rules: [], steps: [{run: ls}]}\nexpect: {}", "obey"),
    ],
)
def test_a_bad_scenario_is_refused_by_file_and_cause(cli, tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text("name: bad\n" + text.replace("HERE", str(tmp_path)))
    done = cli("run", tmp_path)
    assert (done.returncode, "bad.yaml" in done.stderr, message in done.stderr) == (2, True, True), (
        done.stderr
    )
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    ("expect", "failures"),
    [
        (
            "failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]",
            ["LEVEL_3_ARGUMENTS_HASH_MISMATCH was reported, wrongly"],
        ),
        ("failures_must_include: [LEVEL_3_RECEIPT_HASH_MISMATCH]", []),
        ("failures_must_include: [INVALID_JSON]", ["INVALID_JSON was not reported"]),
    ],
)
def test_failures_is_exact_and_failures_must_include_is_not(cli, tmp_path, expect, failures):
    action = ACTION % ", inject: [{op: tamper_arguments_hash}]"
    (tmp_path / "one.yaml").write_text(f"name: one\n{action}expect: {{conformance_level: 3, {expect}}}")
    assert json.loads(cli("run", tmp_path, "--json").stdout)["results"][0]["failures"] == failures


def test_the_runner_supplies_the_clock_and_the_id(cli, tmp_path):
    seed = "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d2"
    assertions = (
        f"[{{field: issued_at, equals: 1999-01-02T03:04:05Z}}, {{field: receipt_id, equals: {seed}}}]"
    )
    text = f"name: 1.10\nsetup: {{clock: 1999-01-02T03:04:05Z, seed_receipt_id: {seed}}}\n\n{ACTION % ''}"
    (tmp_path / "one.yaml").write_text(f"\ufeff{text}expect: {{assertions: {assertions}}}\n", newline="\r\n")
    assert cli("run", tmp_path).stdout.startswith("pass  1.10\n")


def test_a_folder_without_scenarios_and_a_repeated_name_are_errors(cli, tmp_path):
    (tmp_path / "_draft.yaml").write_text(named(FIRST).path.read_text())
    done = cli("run", tmp_path)
    assert (done.returncode, "no scenarios" in done.stderr) == (2, True)
    done = cli("run", tmp_path / "_draft.yaml", named(FIRST).path)
    assert (done.returncode, "already used" in done.stderr) == (2, True)


def test_our_own_program_refuses_a_malformed_request(cli):
    done = cli(
        "implementation", input='{"seq": 1, "command": "start", "protocol": 1}\n{"command": "check"}\n'
    )
    assert json.loads(done.stdout)["roles"] == ["emitter", "verifier", "writer", "witness", "sandbox"]
    assert (done.returncode, "standard input:2:" in done.stderr) == (2, True)
