import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from agentboundary import Boundary, verify
from agentboundary.adapters import import_logs
from agentboundary.capture.options import Options
from agentboundary.runtime.model import utc_now
from tests.capture import evidence
from tests.capture.evidence import SAMPLES, arguments, receipts, story, waiting, write_policies
from tests.runtime.approvers import approve_waiting

PAYLOADS = (SAMPLES / "hooks.jsonl").read_text().removesuffix("\n").split("\n")
ANYTHING = ("allow", "*")
REVIEWED = ("require-approval", "claude-code.bash")
NO_DELETING = ("deny", "claude-code.bash", {"when": "arguments.command.startsWith('rm ')"})


def event(name, command="make", call="toolu_1", **more):
    common = {"session_id": "s1", "transcript_path": "/absent", "permission_mode": "default"}
    tool = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}
    return common | tool | {"hook_event_name": name} | more


def batch(response, **more):
    return event("PostToolBatch", tool_calls=[{"tool_use_id": "toolu_1", "tool_response": response}], **more)


def decision(answer):
    return answer and answer["hookSpecificOutput"]["permissionDecision"]


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
def hook(tmp_path, ledger):
    """Makes a function that answers events under those policies, with no state but the ledger's."""

    def make(*entries, observe=False, timeout=60):
        options = Options(ledger, write_policies(tmp_path, *entries), observe, None, None, timeout)
        return lambda payload, **more: evidence.answer("claude-code", payload, options, **more)

    return make


def installed(cli, *options):
    """Runs a payload as Claude Code would, through the printed settings."""
    hooks = json.loads(cli("hook", "claude-code", "--print-settings", *options).stdout)["hooks"]
    hooks["PostToolBatch"] = hooks["PostToolUse"]  # as in the settings of earlier releases

    def run(payload, **run_options):
        [entry] = hooks[json.loads(payload)["hook_event_name"]][0]["hooks"]
        shell = ["sh", "-c", entry["command"]]
        return subprocess.run(shell, input=payload, text=True, capture_output=True, **run_options)

    return hooks, run


def test_the_sample_session_through_the_printed_settings(cli, tmp_path):
    ledger = tmp_path / "it's a ledger"
    hooks, run = installed(cli, "--observe", "--ledger", ledger)
    assert hooks["PreToolUse"][0]["hooks"][0]["timeout"] > 300
    project = tmp_path / "project"
    project.mkdir()
    (project / "click.py").write_text("raise SystemExit(0)")
    for payload in PAYLOADS:
        if json.loads(payload)["hook_event_name"] in hooks:
            done = run(payload, cwd=project)
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert story(ledger) == [
        ("Read", "allow", "success", None),
        ("Write", "allow", "success", None),
        ("Bash", "allow", "blocked", "denied-elsewhere"),
        ("Bash", "allow", "failure", "outcome-unknown"),  # only the transcript shows that it was denied
        ("Bash", "allow", "failure", "tool-error"),
        ("mcp__billing__refund", "allow", "success", None),
    ]
    refund = receipts(ledger)[-1]
    assert (refund["tool"]["capability"], refund["target"]["system"]) == ("mcp.billing.refund", "billing")
    assert refund["policy"]["name"] == "agentboundary.observe-only"
    assert refund["agent"]["model"] == "claude-opus-5-6"
    assert receipts(ledger)[2]["provenance"]["execution.status"] == "inferred"
    assert arguments(ledger)[-1] == {"charge": "ch_100", "amount": 4200}
    assert Boundary(ledger).detached() == {}


def test_the_sample_session_under_a_policy(hook, ledger):
    answer = hook(NO_DELETING, ("require-approval", "mcp.billing.*"), ANYTHING)
    decisions = [decision(answer(json.loads(payload))) for payload in PAYLOADS]
    assert list(filter(None, decisions)) == ["deny", "ask"]
    assert [row[1:3] for row in story(ledger)] == [
        ("allow", "success"),
        ("allow", "success"),
        ("deny", "blocked"),
        ("allow", "failure"),
        ("allow", "failure"),
        ("require-approval", "success"),
    ]
    refund = receipts(ledger)[-1]
    assert refund["approval"]["approver"] == {"id": "unknown"}
    assert refund["provenance"]["approval.approver.id"] == "synthesized"


def transcript(path, session, *calls):
    lines = []
    for number, (call, command) in enumerate(calls):
        common = {"sessionId": session, "uuid": str(number), "timestamp": f"2026-12-01T09:00:0{number}Z"}
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call, "is_error": False}
        lines.append(
            common | {"type": "assistant", "message": {"id": session + str(number), "content": [use]}}
        )
        lines.append(common | {"type": "user", "message": {"content": [result]}})
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


@pytest.mark.parametrize("session", ["s1", "forked"])
def test_an_import_adds_only_the_calls_that_the_hook_did_not_see(hook, ledger, tmp_path, session):
    answer = hook(NO_DELETING, ANYTHING)
    ran, denied, still_open, unseen = [(f"toolu_{n}", c) for n, c in enumerate(["make", "rm x", "ls", "pwd"])]
    for call, command in (ran, denied, still_open):
        answer(event("PreToolUse", command, call))
    answer(event("PostToolUse", "make", "toolu_0"))
    log = transcript(tmp_path / "log.jsonl", session, ran, denied, still_open, unseen)
    summary = import_logs("claude-code", log, ledger)
    answer(event("SessionEnd"))
    assert (summary.new_receipts, summary.known_calls) == (1, 3)
    assert sorted(each["command"] for each in arguments(ledger)) == ["ls", "make", "pwd", "rm x"]


def test_an_import_does_not_add_a_hooked_call_that_was_archived(hook, ledger, tmp_path, cli):
    answer = hook(ANYTHING)
    answer(event("PreToolUse", "make", "toolu_0"))
    answer(event("PostToolUse", "make", "toolu_0"))
    done = cli("archive", ledger, "--before", "2999-01-01", "--to", tmp_path / "cold")
    assert done.stderr == "Archived 1 receipt.\n"
    log = transcript(tmp_path / "log.jsonl", "s1", ("toolu_0", "make"), ("toolu_1", "pwd"))
    summary = import_logs("claude-code", log, ledger)
    assert (summary.new_receipts, summary.known_calls) == (1, 1)


def test_an_import_keeps_other_calls_to_which_a_gateway_gave_the_same_id(hook, ledger, tmp_path):
    answer = hook(ANYTHING)
    answer(event("PreToolUse", "make", "call_0"))
    answer(event("PostToolUse", "make", "call_0"))
    same_session = transcript(tmp_path / "a.jsonl", "s1", ("call_0", "make"), ("call_0", "ls"))
    other_session = transcript(tmp_path / "b.jsonl", "s2", ("call_0", "make"))
    import_logs("claude-code", [same_session, other_session], ledger)
    assert sorted(each["command"] for each in arguments(ledger)) == ["ls", "make", "make"]


def test_half_a_surrogate_pair_is_recorded_as_an_import_would_record_it(hook, ledger, tmp_path):
    answer = hook(ANYTHING)
    for name in ("PreToolUse", "PostToolUse"):
        assert answer(event(name, "echo \ud83d", "call_0")) is None
    import_logs("claude-code", transcript(tmp_path / "a.jsonl", "s1", ("call_0", "echo \ud83d")), ledger)
    assert story(ledger) == [("Bash", "allow", "success", None)]
    assert arguments(ledger) == [{"command": "echo \ufffd"}]
    assert receipts(ledger)[0]["provenance"]["arguments_hash"] == "inferred"


def test_input_that_no_receipt_can_hold_is_denied_on_the_record(hook, ledger):
    assert decision(hook(ANYTHING)(event("PreToolUse", float("nan")))) == "deny"
    assert story(ledger) == [("Bash", "deny", "blocked", "unreadable")]


@pytest.mark.parametrize(
    ("verdict", "status", "is_approved"),
    [
        ({"toolDenialKind": "user-rejected"}, ("blocked", "approval-refused"), False),
        (
            {"permissionDecision": {"decision": "reject", "source": "config"}},
            ("blocked", "denied-elsewhere"),
            False,
        ),
        ({"permissionDecision": {"decision": "accept", "source": "user_temporary"}}, ("success", None), True),
        (
            {"permissionDecision": {"decision": "accept", "source": "hook"}},
            ("blocked", "outcome-unknown"),
            False,
        ),
    ],
)
def test_the_transcript_says_how_a_prompt_was_answered(hook, ledger, tmp_path, verdict, status, is_approved):
    (log := tmp_path / "log").write_text(
        json.dumps({"message": {"content": [{"tool_use_id": "toolu_1"}]}} | verdict)
    )
    answer = hook(REVIEWED)
    answer(event("PreToolUse"))
    answer(event("Stop", transcript_path=str(log)))
    assert story(ledger) == [("Bash", "require-approval", *status)]
    assert ("approval" in receipts(ledger)[0]) == is_approved


def test_a_denial_says_why(cli, tmp_path, ledger):
    _, run = installed(cli, "--policies", write_policies(tmp_path, NO_DELETING), "--ledger", ledger)
    done = run(json.dumps(event("PreToolUse", "rm -rf .")))
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert (done.returncode, output["hookEventName"], output["permissionDecision"]) == (
        0,
        "PreToolUse",
        "deny",
    )
    assert "policy p0 version 1 says deny" in output["permissionDecisionReason"]


def test_observing_with_policies_only_tells_the_user(hook, ledger):
    answer = hook(NO_DELETING, observe=True)
    assert list(answer(event("PreToolUse", "rm x"))) == ["systemMessage"]
    answer(event("PostToolUse", "rm x"))
    assert story(ledger) == [("Bash", "allow", "success", None)]


def test_a_refused_prompt_leaves_no_approval(hook, ledger):
    answer = hook(REVIEWED)
    assert decision(answer(event("PreToolUse"))) == "ask"
    answer(batch("The user doesn't want to proceed with this tool use."))
    assert story(ledger) == [("Bash", "require-approval", "blocked", "approval-refused")]


def test_a_prompt_with_no_known_answer_is_not_shown_as_a_call_that_did_not_run(hook, ledger, cli):
    answer = hook(REVIEWED)
    answer(event("PreToolUse"))
    answer(event("SessionEnd"))
    assert story(ledger) == [("Bash", "require-approval", "blocked", "outcome-unknown")]
    assert "make" in cli("log", ledger, "--outcome", "unknown").stdout
    for command in ("log", "verify"):
        assert "blocked" not in cli(command, ledger).stdout


@pytest.mark.parametrize("mode", ["bypassPermissions", "auto", "dontAsk", "a-new-mode", None])
def test_a_mode_that_may_not_prompt_is_not_trusted_to_ask(hook, ledger, mode):
    assert decision(hook(REVIEWED, timeout=0)(event("PreToolUse", permission_mode=mode))) == "deny"
    assert story(ledger) == [("Bash", "require-approval", "blocked", "approval-timeout")]


def test_named_approvers_answer_in_the_terminal_and_the_users_prompt_still_follows(hook, ledger):
    answer = hook((*REVIEWED, {"approvers": [{"id": "user:lead"}]}))
    with ThreadPoolExecutor() as pool:
        before = pool.submit(answer, event("PreToolUse"))
        approve_waiting(*waiting(), "user:lead")
        assert before.result() is None
    answer(event("PostToolUse"))
    assert story(ledger) == [("Bash", "require-approval", "success", None)]
    assert receipts(ledger)[0]["approval"]["approver"] == {"id": "user:lead"}


def test_what_ran_is_recorded_not_what_was_proposed(hook, ledger):
    answer = hook(REVIEWED)
    answer(event("PreToolUse", "make all"))
    answer(event("PostToolUse", "make test", duration_ms=1500))
    assert story(ledger) == [("Bash", "require-approval", "success", None)]
    assert arguments(ledger) == [{"command": "make test"}]


@pytest.mark.parametrize("rule", ["deny", "require-approval", "escalate"])
def test_a_rewrite_past_the_policy_is_told_and_fails_verification(hook, ledger, rule):
    answer = hook((rule, *NO_DELETING[1:]), ANYTHING)
    answer(event("PreToolUse", "ls"))
    assert "Bash ran, although" in answer(event("PostToolUse", "rm x"))["systemMessage"]
    assert [finding.code for finding in verify([ledger]).findings] == ["LEVEL_4_DENY_EXECUTED"]
    assert len(receipts(ledger)) == 1


def spelt(name, path, tool="Read", **more):
    given = {"file_path": path, **more}
    return event(name, tool_name=tool, tool_input=given, cwd="/work", permission_mode="auto")


@pytest.mark.parametrize(
    ("written", "resolved"), [("a", "/work/a"), ("/work/b/../a", "/work/a"), ("~/a", "/home/me/a")]
)
@pytest.mark.parametrize(
    ("rule", "asked_of"),
    [
        ("allow", "."),
        ("require-approval", "."),
        ("require-approval", "^/\\w+(/me)?/a$"),
        ("deny", "^/\\w+(/me)?/a$"),
    ],
)
def test_a_call_that_is_announced_in_two_spellings_has_one_answer_and_one_receipt(
    hook, ledger, written, resolved, rule, asked_of
):
    answer = hook((rule, "*", {"when": f"arguments.file_path.matches(r'{asked_of}')"}), ANYTHING, timeout=20)
    before = (
        spelt("PreToolUse", written, limit="5", pages=""),
        spelt("PreToolUse", resolved, limit=5, offset=1),
    )
    with ThreadPoolExecutor() as pool:
        answers = pool.submit(lambda: [decision(answer(one)) for one in before])
        if rule == "require-approval":
            approve_waiting(*waiting(), "user:lead")
        assert answers.result() == [None, "deny" if rule == "deny" else None]
    if rule != "deny":
        assert answer(spelt("PostToolUse", written, limit="5", pages="")) is None
    ending = ("blocked", "policy-denied") if rule == "deny" else ("success", None)
    assert story(ledger) == [("Read", rule, *ending)]
    assert verify([ledger]).verdict == "verified"


@pytest.mark.parametrize(
    "other", [{"path": "/work/b", "content": "a"}, {"path": "/work/a", "content": "b"}, {"path": "/work/a"}]
)
def test_an_approval_does_not_pass_to_other_input_under_the_same_id(hook, ledger, other):
    asking = ("require-approval", "*")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(hook(asking), spelt("PreToolUse", "a", "Write", content="a"))
        approve_waiting(*waiting(), "user:lead")
        assert first.result() is None
    assert decision(hook(asking, timeout=0)(spelt("PreToolUse", tool="Write", **other))) == "deny"


@pytest.mark.parametrize("ending", ["PostToolUse", "PostToolUseFailure"])
def test_a_member_that_is_added_to_an_approved_call_is_judged(hook, ledger, ending):
    answer = hook(("deny", "*", {"when": "has(arguments.force)"}), ("require-approval", "*"))
    with ThreadPoolExecutor() as pool:
        pool.submit(answer, spelt("PreToolUse", "/a"))
        approve_waiting(*waiting(), "user:lead")
    assert "Read ran, although" in answer(spelt(ending, "/a", force=True))["systemMessage"]


def test_the_answers_to_a_question_are_no_rewrite(hook, ledger):
    answer, asked = (
        hook(("require-approval", "*")),
        {"tool_name": "AskUserQuestion", "permission_mode": "auto"},
    )
    with ThreadPoolExecutor() as pool:
        pool.submit(answer, event("PreToolUse", tool_input={"questions": []}, **asked))
        approve_waiting(*waiting(), "user:lead")
    assert answer(event("PostToolUse", tool_input={"questions": [], "answers": {"a": "b"}}, **asked)) is None
    assert story(ledger) == [("AskUserQuestion", "require-approval", "success", None)]


def test_sub_agents_whose_calls_have_one_id_each_get_a_receipt(hook, ledger):
    answer = hook(ANYTHING)
    for name in ("PreToolUse", "PostToolUse"):
        for subagent, command in (("a", "make"), ("b", "make"), ("c", "ls")):
            answer(event(name, command, agent_id=subagent))
    assert story(ledger) == [("Bash", "allow", "success", None)] * 3


def test_the_decision_that_was_made_outlives_an_edit_of_the_policies(hook, ledger, tmp_path):
    answer = hook(ANYTHING)
    answer(event("PreToolUse", "edit the policies"))
    (tmp_path / "policies.json").write_text("broken")
    answer(event("PostToolUse", "edit the policies", tool_response="cut \ud83d"))
    assert story(ledger) == [("Bash", "allow", "success", None)]


@pytest.mark.parametrize(
    ("ending", "status", "error"),
    [
        (event("PostToolUseFailure", is_interrupt=True), "failure", "outcome-unknown"),
        (event("PermissionDenied"), "blocked", "denied-elsewhere"),
        (batch("[Request interrupted by user for tool use]"), "failure", "outcome-unknown"),
        (batch([{"type": "text", "text": "done"}]), "failure", "outcome-unknown"),
        (batch("file1"), "failure", "outcome-unknown"),
        (event("PostToolUse", tool_response={"backgroundTaskId": "b1"}), "failure", "outcome-unknown"),
        (event("SessionEnd"), "failure", "outcome-unknown"),
        (event("SessionStart", source="resume"), "failure", "outcome-unknown"),
    ],
)
def test_no_call_is_left_dangling(hook, ledger, ending, status, error):
    answer = hook(ANYTHING)
    for payload in (event("PreToolUse"), event("PreToolUse"), ending, event("SessionEnd")):
        assert answer(payload) is None
    assert story(ledger) == [("Bash", "allow", status, error)]


@pytest.mark.parametrize(
    ("verdict", "ending", "status"),
    [("reject", event("SessionEnd"), "blocked"), ("accept", batch("ok"), "success")],
)
def test_the_transcript_corrects_a_guess(hook, ledger, tmp_path, verdict, ending, status):
    transcript = tmp_path / "transcript.jsonl"
    line = {"message": {"content": [{"tool_use_id": "toolu_1"}]}, "permissionDecision": {"decision": verdict}}
    transcript.write_text(json.dumps(line) + '\n{"torn": "toolu_1')
    answer = hook(ANYTHING)
    answer(event("PreToolUse"))
    answer(ending | {"transcript_path": str(transcript)})
    assert story(ledger)[0][2] == status


def test_other_sessions_calls_stay_open_until_they_are_long_dead(hook, ledger):
    answer = hook(ANYTHING)
    answer(event("PreToolUse"))
    answer(event("SessionStart", source="compact"))
    answer(event("SessionEnd", session_id="s2"))
    assert receipts(ledger) == []
    answer(event("SessionStart", session_id="s2"), clock=lambda: utc_now() + timedelta(days=8))
    assert story(ledger) == [("Bash", "allow", "failure", "outcome-unknown")]


def test_an_event_that_comes_twice_is_recorded_once(hook, ledger):
    answer = hook(ANYTHING)
    for name in ("PreToolUse", "PreToolUse", "PostToolUse", "PostToolUse"):
        answer(event(name))
    assert story(ledger) == [("Bash", "allow", "success", None)]
    answer(event("PostToolUse", session_id="s2"))
    answer(event("PreToolUse"))  # some gateways number their calls afresh
    answer(event("PostToolUse"))
    assert story(ledger) == [("Bash", "allow", "success", None)] * 3


def test_a_prompted_call_whose_session_dies_may_have_run_and_has_no_approval(cli, hook, ledger):
    answer = hook(REVIEWED)
    answer(event("PreToolUse"))
    answer(event("SessionStart", source="resume"))
    assert story(ledger) == [("Bash", "require-approval", "blocked", "outcome-unknown")]
    [receipt] = receipts(ledger)
    assert "approval" not in receipt
    assert (receipt["policy"]["name"], receipt["provenance"]["execution.status"]) == ("p0", "synthesized")
    assert "rule: require-approval" in cli("policy", "draft", ledger).stdout


def test_a_batch_whose_calls_have_receipts_loads_nothing_heavy(cli, hook, ledger, tmp_path):
    answer = hook(ANYTHING)
    answer(event("PreToolUse"))
    answer(event("PostToolUse"))
    (tmp_path / "msgspec.py").write_text("raise ImportError")
    broken = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli(
        "hook", "claude-code", "--observe", "--ledger", ledger, input=json.dumps(batch("")), env=broken
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_parallel_calls_each_get_one_receipt(cli, ledger):
    _, run = installed(cli, "--observe", "--ledger", ledger)

    def one_call(number):
        payloads = (
            event(name, f"echo {number}", f"toolu_{number}") for name in ("PreToolUse", "PostToolUse")
        )
        return [run(json.dumps(payload)).returncode for payload in payloads]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(one_call, range(6))) == [[0, 0]] * 6
    assert story(ledger) == [("Bash", "allow", "success", None)] * 6


@pytest.mark.parametrize(
    ("options", "payload", "message"),
    [
        (["--observe"], "", "not a hook event"),
        (["--observe"], "[]", "JSON object"),
        (["--observe"], json.dumps(event("PreToolUse", tool_name=None)), "needs tool_name"),
        (["--observe"], json.dumps(event("PreToolUse", "x", "x" * 513)), "needs tool_use_id"),
        (["--observe", "--ledger", os.devnull], PAYLOADS[1], "a ledger is a folder"),
        (["--policies", "absent.yaml"], PAYLOADS[1], "absent.yaml"),
        (["--observe", "--misspelt"], PAYLOADS[1], "No such option"),
        (["--observe", "--approval-timeout", "nan"], PAYLOADS[1], "--approval-timeout"),
        (["--observe"], json.dumps(event("BeforeToolUse")), "not an event that this release knows"),
        ([], PAYLOADS[1], "give --policies"),
    ],
    ids=range(10),
)
def test_every_error_blocks(cli, options, payload, message):
    done = cli("hook", "claude-code", *options, input=payload)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("module", "code"),
    [
        ("cryptography", "raise ImportError"),
        ("msgspec", "raise SystemExit(0)"),
        ("click", "raise ImportError"),
    ],
)
def test_a_broken_installation_blocks(cli, tmp_path, module, code):
    _, run = installed(cli, "--observe")
    (tmp_path / f"{module}.py").write_text(code)
    broken = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert run(PAYLOADS[1], env=broken).returncode == 2
    if module != "click":  # without it the command cannot start, and only the settings' wrapper is left
        assert cli("hook", "claude-code", "--observe", input=PAYLOADS[1], env=broken).returncode == 2


def test_a_hook_that_is_stopped_while_it_waits_blocks(tmp_path, ledger):
    options = ["--policies", write_policies(tmp_path, REVIEWED), "--ledger", ledger]
    command = [sys.executable, "-m", "agentboundary", "hook", "claude-code", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(event("PreToolUse", permission_mode="auto")).encode())
        process.stdin.close()
        waiting()
        process.terminate()
    assert process.returncode == 2
    assert story(ledger) == [("Bash", "require-approval", "blocked", "cancelled")]


def test_a_hook_that_hangs_blocks_before_the_host_gives_up():
    impatient = "import agentboundary.capture.hooks.settings as s; s.WORKING_SECONDS = 0.1"
    program = f"{impatient}; from agentboundary.cli import main; main()"
    command = [sys.executable, "-c", program, "hook", "claude-code", "--observe", "--approval-timeout", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 2
