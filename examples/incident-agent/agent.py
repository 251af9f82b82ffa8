"""An agent with a bash tool looks into an incident, with each of the four levels in force.

    python agent.py LEDGER

The model is a script, so that this runs offline. To use a real one, pass `investigate` a function that
sends the messages to it and returns its reply in the same form.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from agentboundary import Sandbox, verify
from agentboundary.sandbox import CommandTimeoutError, PermissionRule

RULES = [
    PermissionRule("**", "read"),
    PermissionRule("/app/**", "write"),
    PermissionRule("/reports/**", "write"),
    PermissionRule("/exports/**", "view"),  # it may know that customer data exists
    PermissionRule("/secrets/**", "none"),
]
MAX_TURNS = 20


def investigate(sandbox, model):
    """The agent's loop. A reply is {"bash": command} or {"answer": text}."""
    messages = [{"role": "user", "content": sandbox.read_file("INCIDENT.md")}]
    with sandbox.session("bash") as shell:
        for _ in range(MAX_TURNS):
            reply = model(messages)
            if "answer" in reply:
                return reply["answer"]
            try:
                result = shell.exec(reply["bash"], timeout=30)
                output = f"{result.output.rstrip()}\n[exit {result.exit_code}]".lstrip()
            except CommandTimeoutError as error:
                output = f"{error.stdout}\n[timed out]"
            print(f"$ {reply['bash']}\n{output}\n")
            messages += [{"role": "assistant", "content": reply}, {"role": "tool", "content": output}]
    return "Stopped without an answer."


def scripted_model(messages):
    steps = [
        "ls . exports",
        "grep ERROR logs/checkout.txt",
        "cat exports/orders.csv",
        "cat secrets/payments.txt",
        "echo resolved >> logs/checkout.txt",
        "sed -i 's|// quantity|// quantity if quantity else 0|' app/pricing.py",
        "python3 -Bc 'from app.pricing import *; print(unit_price_cents(0, 0))'",
        "mkdir reports && echo 'An order of no items divided by zero.' > reports/incident.md",
    ]
    turn = len(messages) // 2
    return {"bash": steps[turn]} if turn < len(steps) else {"answer": "Fixed; see reports/incident.md."}


def main(ledger):
    with tempfile.TemporaryDirectory() as folder:
        service = shutil.copytree(Path(__file__).parent / "service", Path(folder, "service"))
        identity = {"actor": "agent:incident", "agent": {"framework": "example", "model": "scripted"}}
        with Sandbox.from_local(service, None, RULES, ledger=ledger, **identity) as sandbox:
            print(investigate(sandbox, scripted_model))
            print(sandbox.patch().decode())  # a person would review this before the commit
            sandbox.commit()
        for refusal in sandbox.denials:
            print(f"denied: {refusal.capability} {refusal.resource}")
        report = verify([ledger], workspace=service)
    print(f"{report.verdict}: {report.receipts} receipts, Level {report.level}")
    return 0 if report.verdict == "verified" else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
