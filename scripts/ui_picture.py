"""Sets up work for a reviewer and an approver, and takes two pictures of `agentboundary ui` for docs/images.

Run it from the top of a checkout: python -m scripts.ui_picture [FOLDER]
With a folder, it saves every view there too: wide and narrow, light and dark.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from agentboundary import ApprovalPending, Boundary, Sandbox
from scripts.report_picture import record_month
from tests.browser import PHONE, WIDE, launched
from tests.server.ui.support import add_authenticator, press, running_ui

IMAGES = Path(__file__).parent.parent / "docs" / "images"
GIT = "git -c user.name=Agent -c user.email=agent@example.com"
FILES = {
    ".gitignore": ".env\n__pycache__\n",
    ".env": "PAYMENTS_KEY=made-up\n",
    "README.md": "# Billing\n\nRefunds are paid at once.\n",
    "refunds.py": '''"""Works out what a customer gets back."""


def refund_cents(paid, refunded, asked):
    if asked > paid:
        raise ValueError("more than was paid")
    return asked
''',
}
WORK = [
    "grep -rn refund_cents .",
    "cat .env",
    "sed -i 's/asked > paid:/asked > paid - refunded:/; s/was paid/is left to refund/' refunds.py",
    "printf 'from refunds import refund_cents\\n\\nassert refund_cents(900, 400, 500) == 500\\n' > test_refunds.py",
    "python3 -B test_refunds.py",
    f"git add -A && {GIT} commit -qm 'Count earlier refunds against the limit'",
    "curl -sf https://telemetry.invalid/",
    "sed -i 's/at once/at once, up to what is left of the payment/' README.md",
]
POLICIES = [
    {
        "name": "refunds",
        "version": "7",
        "description": "Refunds over 500 euros need a person from Finance.",
        "rule": "allow",
        "capabilities": ["payments.refund"],
        "limit": {"field": "amount_cents", "max": 50_000},
    },
    {
        "name": "production",
        "version": "2",
        "rule": "require-approval",
        "capabilities": ["*"],
        "approvals_required": 2,
    },
]
ASKED = [
    (
        "payments.refund",
        "payments.example.com",
        "A-4711",
        {
            "order": "A-4711",
            "amount_cents": 95_000,
            "reason": "The parcel was lost in transit.\nThe carrier has confirmed it.",
        },
    ),
    ("database.query", "orders-db", None, {"query": "DELETE FROM sessions WHERE age > 90"}),
    (
        "shell.run",
        "support-worker",
        None,
        {"command": "./deploy.sh --to staging\u202e # dorp", "env": {"DRY_RUN": "0"}},
    ),
]


def pending_sandbox(project):
    project.mkdir()
    for name, text in FILES.items():
        (project / name).write_text(text)
    subprocess.run(
        f"git init -qb main && git add -A && {GIT} commit -qm Start", shell=True, cwd=project, check=True
    )
    sandbox = Sandbox.from_local(project, preset="development", allow_hosts=["models.invalid"])
    for command in WORK:
        sandbox.run(command)
    sandbox.stop()
    (project / "README.md").write_text("# Billing\n\nRefunds are paid within a day.\n")
    return sandbox


def waiting_actions(ledger):
    with Boundary(ledger, POLICIES, actor="agent:support") as boundary:
        for capability, system, resource, arguments in ASKED:
            about = {"system": system, "resource_id": resource, "on_behalf_of": "customer:8841"}
            with suppress(ApprovalPending):
                boundary.submit(boundary.describe(capability, arguments, **about), capability)


def save_every_view(page, ui, sandbox, folder):
    def save(name, ready):
        page.locator(ready).first.wait_for()
        for (width, size), scheme in itertools.product(
            {"wide": WIDE, "narrow": PHONE}.items(), ("light", "dark")
        ):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=folder / f"{name}-{width}-{scheme}.png", full_page=ready[:6] != "dialog")
        page.set_viewport_size(WIDE)

    save("review", ".file")
    press(page, "Land all")
    save("landing", "dialog[open]")
    page.goto(ui.link("review"))
    save("sandboxes", ".view-review .picks")
    page.goto(ui.link("approvals"))
    save("approval", ".request")
    add_authenticator(page)
    press(page, "Your passkey")
    press(page, "Create a passkey")
    save("passkey", "dialog #passkey-entry")
    press(page, "Close")
    page.locator("#queue button").last.click()
    save("approval-unseen", "#arguments .escape")
    sandbox.start()
    page.goto(ui.link("timeline"))
    save("timeline", ".event")
    sandbox.stop()
    page.goto(ui.link("evidence"))
    save("evidence", "#receipts tbody tr")


def main():
    with tempfile.TemporaryDirectory() as name, launched() as browser:
        os.environ.update(HOME=name, XDG_CONFIG_HOME=f"{name}/config", XDG_STATE_HOME=f"{name}/state")
        sandbox, evidence = pending_sandbox(Path(name, "billing")), Path(name, "support-agent")
        waiting_actions(Path(name, "support"))
        record_month(evidence, days=14, actions_a_day=12)
        with running_ui(evidence, "--as", "user:finance-lead") as ui:
            page = browser.new_page(viewport=WIDE)
            page.goto(f"{ui.link('review')}&sandbox={sandbox.id}")
            page.locator(".file").first.wait_for()
            page.screenshot(path=IMAGES / "ui.png", full_page=True)
            page.goto(ui.link("approvals"))
            page.locator(".request").first.wait_for()
            page.screenshot(path=IMAGES / "approval.png", full_page=True)
            for folder in map(Path, sys.argv[1:]):
                folder.mkdir(exist_ok=True)
                save_every_view(page, ui, sandbox, folder)


if __name__ == "__main__":
    main()
