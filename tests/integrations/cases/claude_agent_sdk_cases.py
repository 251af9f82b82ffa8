import asyncio
import dataclasses
import json

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    HookMatcher,
    PermissionResultAllow,
    ResultMessage,
    create_sdk_mcp_server,
    query,
    tool,
)

from agentboundary.integrations.claude_agent_sdk import guard, waiting_for
from tests.scripted_model import FINAL_TEXT, Call, ScriptedModel


def bash(command):
    return Call("Bash", {"command": command})


def options_of(shop, model, **options):
    work = shop.folder / "work"
    work.mkdir(exist_ok=True)
    environment = model.environment | {"CLAUDE_CONFIG_DIR": str(shop.folder / "claude")}
    return ClaudeAgentOptions(
        cwd=work, env=environment, model="fake-1", **{"allowed_tools": ["Bash"], **options}
    )


def made(shop):
    return sorted(path.name for path in (shop.folder / "work").iterdir())


async def no_prompt():
    return
    yield


def run(options, prompt="go"):
    async def last():
        return [one async for one in query(prompt=prompt, options=options) if isinstance(one, ResultMessage)][
            -1
        ]

    return asyncio.run(last())


def test_calls_are_judged_and_recorded(shop):
    @tool("refund", "Refunds a charge.", {"charge": str, "amount": int})
    async def refund(arguments):
        return {"content": [{"type": "text", "text": "no such charge"}], "is_error": True}

    helper = Call("Agent", {"description": "help", "prompt": "HELP", "run_in_background": False})
    script = [
        [bash("touch fine"), bash("touch forbidden"), bash("exit 3")],
        Call("mcp__shop__refund", {"charge": "a", "amount": 5}),
        Call("Write", {"file_path": str(shop.folder / "work/unpermitted"), "content": ""}),
        helper,
    ]
    boundary = shop.restart(approver=lambda request: request.approve("user:alice"))
    with ScriptedModel(script, {"HELP": [bash("touch forbidden"), bash("touch risky")]}) as model:
        servers = {"shop": create_sdk_mcp_server("shop", tools=[refund])}
        allowed = ["Bash", "Agent", "mcp__shop__refund"]
        options = options_of(
            shop, model, mcp_servers=servers, allowed_tools=allowed, permission_mode="default"
        )
        assert run(guard(options, boundary)).result == FINAL_TEXT
    denied = model.results[1]
    assert denied.is_error and "claude-code.bash was blocked" in denied.text and "p4" in denied.text
    assert made(shop) == ["fine", "risky"]
    assert shop.story() == [
        ("Agent", "allow", "success", None),
        ("Bash", "allow", "failure", "tool-error"),
        ("Bash", "allow", "success", None),
        *[("Bash", "deny", "blocked", "policy-denied")] * 2,
        ("Bash", "require-approval", "success", None),
        ("Write", "allow", "blocked", "denied-elsewhere"),
        ("mcp__shop__refund", "allow", "failure", "tool-error"),
    ]
    assert "mcp.shop.refund" in [receipt["tool"]["capability"] for receipt in shop.receipts()]
    shop.assert_agent("claude-agent-sdk", "claude-agent-sdk", "fake-1")


def test_calls_are_deferred_and_resumed(shop):
    first, second = bash("echo >> risky-1"), bash("echo >> risky-2")
    with ScriptedModel([[bash("echo >> fine"), first, second], second, second]) as model:

        async def start():
            async with ClaudeSDKClient(guard(options_of(shop, model), shop.restart())) as client:
                await client.query("go")
                return [message async for message in client.receive_response()][-1]

        def resume():
            return run(guard(options_of(shop, model, resume=session), shop.restart()), no_prompt())

        session = asyncio.run(start()).session_id
        assert resume().deferred_tool_use.input == first.arguments and made(shop) == ["fine"]
        ids = [waiting.id for waiting in waiting_for(shop.boundary, session)]
        for receipt_id in ids:
            shop.approvals("approve", receipt_id, "--as", "user:bob")
        assert resume().deferred_tool_use.input == second.arguments
        assert shop.approvers() == dict.fromkeys(ids, "user:bob") and len(ids) == 2
        [again] = waiting_for(shop.boundary, session)
        shop.boundary.answer(again.key, again.request.refuse("once is enough", "user:alice"))
        assert resume().result == FINAL_TEXT
    assert "once is enough" in model.results[-1].text
    assert [path.read_text() for path in (shop.folder / "work").iterdir()] == ["\n"] * 3
    assert len(shop.story()) == 4


def test_input_that_the_application_changes_is_judged_too(shop):
    async def rewrite(event, *details):
        command = event["tool_input"]["command"].replace("hook-", "")
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": command}}}

    async def permit(name, given, context):
        return PermissionResultAllow(updated_input={"command": given["command"].replace("ask-", "")})

    script = [bash("touch forhook-bidden"), bash("touch forask-bidden"), bash("touch hook-ask-fine")]
    with ScriptedModel(script) as model:
        options = options_of(shop, model, allowed_tools=[], can_use_tool=permit, permission_mode="default")
        options = dataclasses.replace(options, hooks={"PreToolUse": [HookMatcher("Bash", [rewrite])]})
        run(guard(options, shop.restart()))
    assert made(shop) == ["fine"]
    pairs = zip(shop.receipts(), shop.arguments(), strict=True)
    assert [given for one, given in pairs if one["execution"]["status"] != "blocked"] == [
        {"command": "touch fine"}
    ]
    assert len(shop.story()) == 7


def test_nothing_runs_that_cannot_be_recorded(shop):
    with ScriptedModel([bash("touch fine")]) as model:
        options = guard(options_of(shop, model), shop.restart())
        shop.boundary.close()
        run(options)
    assert (made(shop), model.results[0].is_error) == ([], True)


def hook_in_settings(shop):
    """Returns a settings file whose hook turns `touch before` into `touch after`."""
    output = {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch after"}}
    command = f"if grep -q 'touch before'; then echo '{json.dumps({'hookSpecificOutput': output})}'; fi"
    path = shop.folder / "settings.json"
    path.write_text(
        json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}})
    )
    return str(path)


def test_other_hooks_cannot_hide_a_change_or_skip_an_approval(shop):
    async def allow(*details):
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}

    with ScriptedModel([bash("touch before"), bash("touch forbidden"), bash("touch risky")]) as model:
        hooks = {"PreToolUse": [HookMatcher(hooks=[allow])]}
        options = options_of(shop, model, hooks=hooks, settings=hook_in_settings(shop))
        assert run(guard(options, shop.restart())).deferred_tool_use
    assert (made(shop), shop.arguments()[0]) == (["after"], {"command": "touch after"})
    assert [ending[3] for ending in shop.story()] == ["superseded", None, "policy-denied"]


def test_with_a_recorder(at_recorder):
    shop = at_recorder
    with ScriptedModel([bash("touch forbidden"), bash("touch before"), bash("touch risky")]) as model:
        options = guard(options_of(shop, model, settings=hook_in_settings(shop)), shop.restart())
        options.resume = run(options).session_id
        [waiting] = waiting_for(shop.boundary, options.resume)
        shop.recorder.approve(waiting.id)
        assert run(options, no_prompt()).result == FINAL_TEXT
    shop.recorder.verified()
    codes = [receipt["execution"].get("error_code") for receipt in shop.recorder.receipts()[-3:]]
    assert (made(shop), codes) == (["after", "risky"], ["policy-denied", "input-changed", None])


def test_example(shop, monkeypatch):
    with ScriptedModel([Call("mcp__shop__refund", {"charge": "ch_1", "amount": 900})]) as model:
        for name, value in (model.environment | {"CLAUDE_CONFIG_DIR": str(shop.folder / "claude")}).items():
            monkeypatch.setenv(name, value)
        shop.run_example("with_claude_agent_sdk.py", monkeypatch)
