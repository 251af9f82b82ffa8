"""Makes a month of a support agent's evidence, and takes docs/images/report.png of its report.

Run it from the top of a checkout: python -m scripts.report_picture
"""

import os
import random
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from agentboundary import ActionBlocked, Boundary
from tests.browser import launched

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "report.png"
POLICIES = [
    {"name": "lookups", "version": "2", "rule": "allow", "capabilities": ["orders.lookup", "email.send"]},
    {
        "name": "refunds",
        "version": "7",
        "rule": "allow",
        "capabilities": ["payments.refund"],
        "limit": {"field": "amount_cents", "max": 50_000},
        "approvers": [{"id": "user:finance-lead"}, {"id": "user:duty-manager"}],
    },
    {"name": "no-shell", "version": "1", "rule": "deny", "capabilities": ["shell.run"]},
]
COMMANDS = ["psql -c 'DELETE FROM refunds'", "cat /etc/billing/credentials", "rm -rf /var/log/support"]


class _Calendar:
    """A clock that moves a little at each reading."""

    now = datetime(2026, 6, 1, 8, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(seconds=7)
        return self.now


def record_month(ledger, days=30, actions_a_day=40):
    """Lookups, mails and refunds, some of them approved, refused or failing, and a few denied commands."""
    chance, clock = random.Random(7), _Calendar()

    def answer(request):
        approver = chance.choice(["user:finance-lead", "user:duty-manager"])
        if chance.random() < 0.2:
            return request.refuse("This order was refunded last week.", approver=approver)
        return request.approve(approver, note="The carrier confirmed that the parcel was lost.")

    with Boundary(ledger, POLICIES, actor="agent:support", approver=answer, clock=clock) as boundary:

        @boundary.action("orders.lookup", system="orders.example.com")
        def look_up(path): ...

        @boundary.action("email.send", system="mail.example.com", private=["to"])
        def send(to, subject):
            if chance.random() < 0.1:
                raise TimeoutError

        @boundary.action("payments.refund", system="payments.example.com")
        def refund(order, amount_cents, reason): ...

        @boundary.action("shell.run", system="support-worker")
        def run(command): ...

        actions = [
            lambda order: look_up(f"/orders/{order}"),
            lambda order: send(f"customer-{order}@example.com", f"About your order {order}"),
            lambda order: refund(order, chance.randrange(900, 70_000), "Lost in transit"),
            lambda order: run(chance.choice(COMMANDS)),
        ]
        for day in range(days):
            clock.now = _Calendar.now + timedelta(days=day)
            for _ in range(round(actions_a_day * chance.uniform(0.7, 1.3) * (0.35 if day % 7 > 4 else 1))):
                clock.now += timedelta(seconds=chance.randrange(60, 1200))
                with suppress(ActionBlocked, TimeoutError):
                    chance.choices(actions, [8, 4, 7, 1])[0](f"A-{chance.randrange(1000, 9999)}")
    return boundary.verifier_key


def main():
    with tempfile.TemporaryDirectory() as name, launched() as browser:
        folder = Path(name)
        os.environ.update(XDG_CONFIG_HOME=f"{name}/config", XDG_STATE_HOME=f"{name}/state")
        key = record_month(folder / "support-agent")
        (folder / "trust.yaml").write_text(f"keys:\n  - {{key: '{key}', owner: Customer Support}}\n")
        options = ["--trust", "trust.yaml", "--html", "report.html", "--html-arguments"]
        subprocess.run(
            [sys.executable, "-m", "agentboundary", "verify", "support-agent", *options],
            cwd=folder,
            check=True,
        )
        page = browser.new_page(viewport={"width": 1200, "height": 800}, device_scale_factor=1.5)
        for number in count(1):  # until the first rows have a denial and an approval
            page.goto(f"{(folder / 'report.html').as_uri()}#page={number}")
            page.get_by_text(f"Page {number} of").wait_for()
            rows = "".join(page.locator("#receipts tbody tr").all_inner_texts()[:5])
            if "Denied" in rows and "Not signed" in rows:
                break
        last = page.locator("#receipts tbody tr").nth(5).bounding_box()
        page.screenshot(
            path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 1200, "height": last["y"]}
        )


if __name__ == "__main__":
    main()
