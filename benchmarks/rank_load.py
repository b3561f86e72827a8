"""Latency of the ranking server under load, and what a kill -9 loses. Everything is on loopback.

Raters answer on a fixed schedule. Latency runs from the moment that an answer was due until the
next pair has arrived, so a stall counts against every answer that it delays.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from legibly.image import encode
from legibly.rank import Campaign
from legibly.rank.simulation import panel, rate


class Connection:
    """The least HTTP client that will do, to leave the processor to the server."""

    def __init__(self, streams):
        self.reader, self.writer = streams

    async def send(self, method, path, value=None):
        body = b"" if value is None else json.dumps(value).encode()
        head = f"{method} {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
        self.writer.write(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        assert head.split()[1] == b"200", reply
        return json.loads(reply) if b"application/json" in head else reply


async def load(server, links, options):
    port, join, owner = urlsplit(links[0]).port, *(urlsplit(link).path for link in links)
    latencies, acknowledged, rng = [], [], np.random.default_rng(0)

    async def connect():
        return Connection(await asyncio.open_connection("127.0.0.1", port))

    async def arrive(number):
        http = await connect()
        token = (await http.send("POST", f"/api{join}", {"name": f"load {number}"}))["token"]
        return http, f"/api/rater/{token}", await http.send("POST", f"/api/rater/{token}/next")

    async def work(http, base, turn, due):
        fetched = set()
        while turn["pair"]:
            await asyncio.sleep(due - time.perf_counter())
            answer = {"pair": turn["pair"]["id"], "choice": rng.choice(["left", "right"])}
            turn = await http.send("POST", f"{base}/answers", answer)
            latencies.append(time.perf_counter() - due)
            acknowledged.append(answer["pair"])
            for path in set(turn["preload"] if options.fetch else ()) - fetched:
                await http.send("GET", path)
                fetched.add(path)
            due += 1

    async def watch():
        http = await connect()
        while True:  # at the pace of the owner's page
            asked = time.perf_counter()
            await http.send("GET", f"/api{owner}/overview")
            await asyncio.sleep(2 + 4 * (time.perf_counter() - asked))

    raters = [await arrive(number) for number in range(options.raters)]
    process = psutil.Process(server.pid)
    start, cpu_before_s = time.perf_counter() + 0.5, sum(process.cpu_times()[:2])
    tasks = [asyncio.create_task(work(*rater, start + rng.random())) for rater in raters]
    tasks.append(asyncio.create_task(watch()))
    failed, _ = await asyncio.wait(tasks, timeout=options.seconds + 0.5)
    cpu_s = sum(process.cpu_times()[:2]) - cpu_before_s
    server.kill()
    print(f"the server used {cpu_s / options.seconds:.0%} of one core")
    for task in failed:
        task.result()
    await asyncio.gather(*tasks, return_exceptions=True)
    return np.array(latencies) * 1000, acknowledged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--earlier", type=int, default=0, help="answers given before the test")
    parser.add_argument("--method", default="adaptive")
    parser.add_argument("--fetch", action="store_true", help="raters also download the images")
    parser.add_argument("--campaign", help="an empty PostgreSQL database; default: SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rng, database = np.random.default_rng(0), options.campaign or f"{folder}/load.db"
        truth = {f"{n}.jpg": score for n, score in enumerate(rng.uniform(0, 5, options.images))}
        picture = encode(rng.integers(0, 256, (128, 128), np.uint8), "jpeg")
        for name in truth:
            Path(folder, name).write_bytes(picture)
        with Campaign.create(database, folder, "Which?", options.method) as c, c.transaction():
            rate(c, truth, panel(), options.earlier)

        command = [sys.executable, "-m", "legibly", "rank", "serve", "--port=0"]
        start = time.perf_counter()
        with subprocess.Popen([*command, "--campaign", database], stdout=subprocess.PIPE) as server:
            try:
                links = [server.stdout.readline().split()[-1].decode() for _ in range(2)]
                print(f"started in {time.perf_counter() - start:.1f} s")
                latencies_ms, acknowledged = asyncio.run(load(server, links, options))
            finally:
                server.kill()
        with Campaign.open(database) as campaign:
            lost = set(acknowledged) - {row["pair"] for row in campaign.results().answers()}
    p50, p99, worst = np.percentile(latencies_ms, [50, 99, 100])
    print(f"{len(acknowledged)} answers: median {p50:.1f} ms, p99 {p99:.1f} ms, max {worst:.0f} ms")
    print(f"acknowledged answers lost to kill -9: {len(lost)}")


if __name__ == "__main__":
    main()
