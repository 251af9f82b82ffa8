import shutil
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from agentboundary.ledger.writer import Ledger
from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import POLICIES, append_actions
from benchmarks.long_ledger import write_long_ledger

TITLE = "Verifying on a Dask cluster"
METHOD = """
The whole `agentboundary verify --scheduler` process against a running scheduler and two one-thread workers on
loopback, beside `verify --jobs 2` on the same cores. The ledgers are signed and have arguments. Memory is the peak
resident memory of the larger worker. The S3 store is moto's server, which shares those cores, and which counts the
bytes that it sends to the workers' access key and to the client's.
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    from distributed import LocalCluster

    addresses = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=scratch, **addresses) as cluster:
        yield from _from_a_folder(cluster, scratch / "long", int(2_000_000 * scale))
        yield from _from_s3(cluster, scratch / "archived", int(400_000 * scale))


def _from_a_folder(cluster, ledger: Path, count: int) -> Iterator[Figure]:
    workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
    idle = max(worker.memory_info().rss for worker in workers) / 1e6
    write_long_ledger(ledger, None, count)
    command = [OUR_COMMAND, "verify", ledger, "--level", 4]
    local = wall_seconds([*command, "--jobs", 2])
    remote, peak = _watched([*command, "--scheduler", cluster.scheduler_address], workers)
    yield _compared(f"A ledger of {count:,} receipts", remote, local)
    each = f"{2 * (peak - idle) * 1e6 / count:.0f} bytes a receipt, over both"
    yield Figure(f"Memory of a worker at {count:,}", f"{peak:.0f} MB", f"{idle:.0f} MB idle", each)
    shutil.rmtree(ledger)


def _from_s3(cluster, ledger: Path, count: int) -> Iterator[Figure]:
    from tests.ledger.s3 import running_store

    with Ledger(ledger) as writer:
        writer.add_policies(POLICIES)
        append_actions(writer, range(count))
    with running_store(cluster) as store:
        archive = [OUR_COMMAND, "archive", ledger, "--before", "2100-01-01", "--to", "s3://evidence/cold"]
        wall_seconds([*archive, "--segment-size", count // 8])
        stored = sum(item["Size"] for item in store.client.list_objects_v2(Bucket="evidence")["Contents"])
        command = [OUR_COMMAND, "verify", ledger, "s3://evidence/cold", "--level", 4]
        local = wall_seconds([*command, "--jobs", 2])
        store.sent.clear()
        remote = wall_seconds([*command, "--scheduler", cluster.scheduler_address])
        yield _compared(f"{count:,} receipts in 8 segments on S3", remote, local)
        for who, key in {"the workers": "worker", "the client": "client"}.items():
            sent = store.sent[key]
            sizes = f"{sent / 1e6:.1f} MB", f"{stored / 1e6:.1f} MB stored"
            yield Figure(f"Sent by the store to {who}", *sizes, f"{sent / stored:.0%}")


def _compared(work: str, remote: float, local: float) -> Figure:
    return Figure(work, f"{remote:.1f} s", f"{local:.1f} s", f"{remote / local:.2f}x the time")


def _watched(command: list, workers: list[psutil.Process]) -> tuple[float, float]:
    samples, running = [], True

    def watch() -> None:
        while running:
            samples.extend(worker.memory_info().rss for worker in workers)
            time.sleep(0.1)

    (watcher := threading.Thread(target=watch)).start()
    try:
        return wall_seconds(command), max(samples) / 1e6
    finally:
        running = False
        watcher.join()
