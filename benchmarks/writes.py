"""Eight writers and 32 readers for two minutes, across compactions and a SIGKILL of the server."""

import os
import random
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from benchmarks.common import BUILD, LOOKALIKE, brandmarks, report, run_lookalike, unseen
from lookalike import Client, ItemId, LookalikeError, Mark, Name, open_collection
from lookalike.storage.names import newest_segment

HOME, SECONDS, WRITERS, READERS, FIRST_IMAGES, BATCH = BUILD / "writes-home", 120, 8, 32, 200, 50


@dataclass
class Load:
    """Readers never retry, so that every error of theirs shows."""

    address: str
    ended: threading.Event = field(default_factory=threading.Event)
    acknowledged: list[str] = field(default_factory=list)
    unseen_writes: list[str] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    seconds: dict[str, list[float]] = field(default_factory=lambda: {"put": [], "search": []})

    def write(self, writer: int, images: list) -> None:
        with Client(self.address, retries=30) as client:
            for image in images:
                if self.ended.is_set():
                    return
                ids = [f"{writer}/{image.stem}/{number}" for number in range(BATCH)]
                marks = [Mark(ids[0], ids[0], unseen(image)), *(Mark(id, id) for id in ids[1:])]
                start = time.perf_counter()
                client.put(marks)
                self.seconds["put"].append(time.perf_counter() - start)
                self.acknowledged += ids
                if ids[-1] not in [hit.id for hit in client.search(Name(ids[-1])).hits]:
                    self.unseen_writes.append(ids[-1])

    def read(self, reader: int, ids: list[str]) -> None:
        dice = random.Random(reader)
        with Client(self.address, retries=0) as client:
            while not self.ended.is_set():
                start = time.perf_counter()
                try:
                    client.search(dice.choice([ItemId, Name])(dice.choice(ids)))
                    self.seconds["search"].append(time.perf_counter() - start)
                except LookalikeError:
                    self.errors.append(time.perf_counter())
                    time.sleep(0.1)


def start_server(port: int) -> subprocess.Popen:
    command = [*LOOKALIKE, "serve", f"--port={port}", "--allow-writes"]
    env = os.environ | {"LOOKALIKE_HOME": str(HOME)}
    process = subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)
    next(line for line in process.stderr if '"serving"' in line)
    threading.Thread(target=process.stderr.read, daemon=True).start()
    return process


def main() -> None:
    images = sorted((brandmarks() / "images").rglob("*.jpg"))
    random.Random(0).shuffle(images)
    shutil.rmtree(HOME, ignore_errors=True)
    first = {image.name: image for image in images[:FIRST_IMAGES]}
    run_lookalike(HOME, "index", *first.values())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    load, server = Load(f"127.0.0.1:{port}"), start_server(port)
    try:
        with ThreadPoolExecutor(WRITERS + READERS) as pool:
            jobs = [pool.submit(load.read, n, list(first)) for n in range(READERS)]
            jobs += [
                pool.submit(load.write, n, images[FIRST_IMAGES + n :: WRITERS])
                for n in range(WRITERS)
            ]
            time.sleep(SECONDS * 2 / 3)
            server.kill()
            killed = time.perf_counter()
            server.wait()
            server = start_server(port)
            back = time.perf_counter() + 1.5  # A client tries to connect once a second.
            time.sleep(SECONDS / 3)
            load.ended.set()
            for job in jobs:
                job.result()
    finally:
        load.ended.set()
        server.terminate()
    with open_collection(home=HOME) as collection:
        stored = collection.snapshot().marks
        lost = [id for id in load.acknowledged if not stored.get(id)]
        merges = (
            int(segment.name.split("-")[1]) + 1
            if (segment := newest_segment(collection.folder))
            else 0
        )
    rows = (
        (call, f"{len(times):,}", *(f"{1000 * x:,.0f} ms" for x in np.percentile(times, [50, 99])))
        for call, times in load.seconds.items()
    )
    report(("", "calls", "p50", "p99"), *rows)
    print(
        f"\n{len(load.acknowledged):,} marks acknowledged, {len(lost)} lost, and "
        f"{len(load.unseen_writes)} missed by the writer's next search. Compactions: {merges}. "
        f"The restart took {back - 1.5 - killed:.0f} s. Readers' errors outside it: "
        f"{sum(not killed <= moment <= back for moment in load.errors)}."
    )


if __name__ == "__main__":
    main()
