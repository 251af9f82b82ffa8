import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import OUR_COMMAND, Figure, wall_seconds
from benchmarks.logs import plain_log

TITLE = "Verifying on a Dask cluster"
METHOD = """
The whole `agentboundary verify --scheduler` process against a running scheduler and two one-thread workers on
loopback, beside `verify --jobs 2` on the same cores. Memory is the peak resident memory of the larger worker.
"""


def measure(scratch: Path, scale: float) -> Iterator[Figure]:
    from distributed import LocalCluster

    addresses = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=scratch, **addresses) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        idle = max(worker.memory_info().rss for worker in workers) / 1e6
        for count, repeats in ((int(1e6 * scale), 3), (int(1e7 * scale), 1)):
            command = [OUR_COMMAND, "verify", plain_log(count)]
            local = wall_seconds([*command, "--jobs", 2], repeats)
            remote, peak = _watched([*command, "--scheduler", cluster.scheduler_address], repeats, workers)
            ratio = remote / local
            yield Figure(f"{count:,} receipts", f"{remote:.1f} s", f"{local:.1f} s", f"{ratio:.2f}x the time")
        each = f"{2 * (peak - idle) * 1e6 / count:.0f} bytes a receipt, over both"
        yield Figure(f"Memory of a worker at {count:,}", f"{peak:.0f} MB", f"{idle:.0f} MB idle", each)


def _watched(command: list, repeats: int, workers: list[psutil.Process]) -> tuple[float, float]:
    samples, running = [], True

    def watch() -> None:
        while running:
            samples.extend(worker.memory_info().rss for worker in workers)
            time.sleep(0.1)

    (watcher := threading.Thread(target=watch)).start()
    try:
        return wall_seconds(command, repeats), max(samples) / 1e6
    finally:
        running = False
        watcher.join()
