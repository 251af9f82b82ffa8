"""A refund service that can run on any number of replicas, since it keeps no ledger and holds no key.

docs/recorder.md shows how to run it. A file stands in for the payment provider.
"""

import asyncio
import json
import os
from decimal import Decimal

from fastapi import FastAPI
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from agentboundary import ActionBlocked, AlreadyResumed, ApprovalPending, Boundary, RecorderUnavailable

app = FastAPI()
boundary = Boundary(recorder=os.environ["RECORDER_URL"])  # the token is in AGENTBOUNDARY_TOKEN


class Refund(BaseModel):
    order: str = Field(pattern=r"^[\w-]{1,64}$")
    amount: Decimal = Field(gt=0)
    email: str


async def pay_out(refund: Refund, reference: str) -> None:
    await asyncio.sleep(0.02)
    with open(os.environ.get("PAYOUTS", "payouts.jsonl"), "a") as payouts:
        line = {"order": refund.order, "amount": str(refund.amount), "reference": reference}
        payouts.write(json.dumps(line) + "\n")
    await asyncio.sleep(0.02)


@app.post("/refunds")
async def create_refund(refund: Refund) -> JSONResponse:
    """Pays at most one refund for each order.

    A small one is paid at once. A large one answers 202, and is paid when it is sent again after its approval.
    """
    action = boundary.describe(
        "pay.refund", refund, system="bank", resource_id=refund.order, private=["email"]
    )
    try:
        async with await boundary.asubmit(action, key=refund.order) as attempt:
            await pay_out(refund, reference=attempt.id)
    except ApprovalPending as pending:
        return JSONResponse({"status": "waiting", "receipt_id": pending.receipt_id}, 202)
    except AlreadyResumed as earlier:
        return JSONResponse({"status": "taken up before", "receipt_id": earlier.receipt_id}, 409)
    except ActionBlocked as blocked:
        return JSONResponse({"status": "blocked", "reason": blocked.reason}, 403)
    except RecorderUnavailable:
        return JSONResponse({"status": "not paid; try again"}, 503)
    return JSONResponse({"status": "paid", "receipt_id": attempt.id})
