"""Keeps six workers racing to submit, answer and resume the same actions. Each gets SIGKILL at a random sync."""

import itertools
import json
import os
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from agentboundary import ActionBlocked, AlreadyResumed, ApprovalPending, Boundary
from agentboundary.errors import InputError

LEDGER, POLICIES, ACTIONS = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3])


def drive(boundary, number, chance):
    proposed, key = boundary.describe("pay.refund", {"cents": number}, system="pay.example"), str(number)
    while True:
        try:
            with boundary.submit(proposed, key) as attempt:
                os.write(1, f"ran {number} {attempt.id}\n".encode())
        except (ActionBlocked, AlreadyResumed):
            return
        except ApprovalPending as pending:
            person, request = chance.choice(["user:ana", "user:ben"]), pending.request
            is_no = chance.random() < 0.03
            with suppress(InputError):  # another worker was first
                boundary.answer(key, request.refuse("no", person) if is_no else request.approve(person))
                os.write(1, f"{'refused' if is_no else 'approved'} {number} {person}\n".encode())


def work(chance):
    steps, fatal = itertools.count(), chance.randrange(60)

    def step():
        if next(steps) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    sync = os.fsync
    os.fsync = os.fdatasync = lambda descriptor: (step(), sync(descriptor), step())
    with Boundary(LEDGER, POLICIES) as boundary, ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda twice: drive(boundary, twice // 2, chance), range(2 * ACTIONS)))


seeds, running = itertools.count(), 0
wanted = 6
while wanted or running:
    for seed in itertools.islice(seeds, wanted):
        if not os.fork():
            work(random.Random(seed))
            sys.exit()
    running += wanted - 1
    status = os.waitstatus_to_exitcode(os.wait()[1])
    os.write(1, f"ended {status} -\n".encode())
    wanted = int(status == -signal.SIGKILL)
