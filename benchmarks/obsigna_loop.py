"""Run by Obsigna's Python: prints the seconds that `verify_chain` takes for each receipt of a chain in memory."""

import statistics
import sys
import time

from obsigna.receipt.chain import verify_chain
from obsigna.receipt.create import ActionInput, CreateReceiptInput, create_receipt
from obsigna.receipt.hash import hash_receipt, sha256
from obsigna.receipt.signing import generate_key_pair, sign_receipt
from obsigna.receipt.types import ActionTarget, Chain, Issuer, Outcome, Principal

count, keys, chain, previous = int(sys.argv[1]), generate_key_pair(), [], None
for number in range(count):
    action = ActionInput(
        type="stripe.refund",
        risk_level="medium",
        target=ActionTarget(system="api.example.com", resource=f"order/{number}"),
        parameters_hash=sha256(str(number)),
    )
    draft = CreateReceiptInput(
        issuer=Issuer(id="did:agent:support", model="example-model-4"),
        principal=Principal(id="did:user:customer"),
        action=action,
        outcome=Outcome(status="success"),
        chain=Chain(sequence=number + 1, previous_receipt_hash=previous, chain_id="chain"),
    )
    chain.append(sign_receipt(create_receipt(draft), keys.private_key, "did:agent:support#key-1"))
    previous = hash_receipt(chain[-1])

times = []
for _ in range(3):
    start = time.perf_counter()
    result = verify_chain(chain, keys.public_key)
    times.append(time.perf_counter() - start)
    assert (result.valid, result.length) == (True, count)
print(statistics.median(times) / count)
