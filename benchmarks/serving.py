"""`setie serve` under load from concurrent clients on loopback.

    python benchmarks/serving.py throughput MODEL FILE [--format aste] [--rounds 3] [-- FLAGS OF setie serve]
    python benchmarks/serving.py soak MODEL FILE [--format aste] [--requests 10000]

`throughput` compares requests of one sentence with one call of `Extractor.extract` on them all. `soak` mixes good and
bad requests, checks every answer, and follows the server's memory. Both need Linux, where /metrics has CPU and memory.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from fairseq_setie import Extractor, formats

BAD = {
    b'{"texts": ["cut off': 422,
    b'{"texts": ["fine", 7]}': 422,
    b'{"texts": ["\\ud83d"]}': 422,
    b'{"texts": ["caf\xe9"]}': 422,
    b'{"texts": ["fine"], "threshold": 2}': 422,
    json.dumps({"texts": [""] * 1001}).encode(): 413,
    json.dumps({"texts": ["a " * 500_000]}).encode(): 413,
}
"""Bodies, each with the status that it should get."""
THRESHOLD = 0.2
"""Of the requests that set their own."""


@contextmanager
def served(model, flags):
    """The port of a new server."""
    command = [sys.executable, "-m", "fairseq_setie", "serve", model, "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            yield int((re.search(r"^serving .*:(\d+)$", line) or sys.exit(line))[1])
        finally:
            process.terminate()
            print(process.stderr.read(), end="", file=sys.stderr)


class Connection:
    """Just enough HTTP, since a full client would take the server's CPU."""

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    def send(self, route, body=b""):
        self.writer.write(f"{route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    async def ask(self, route, body=b""):
        self.send(route, body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        return int(head.split()[1]), await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))


async def metrics(port):
    connection = await Connection().open(port)
    _, page = await connection.ask("GET /metrics")
    connection.writer.close()
    return {name: float(value) for name, value in re.findall(r"(?m)^(\w+) (\S+)$", page.decode())}


async def shared_out(port, clients, items, send):
    """Each client awaits `send(connection, item)` for the next of `items`, until none is left."""

    async def client():
        connection = await Connection().open(port)
        for item in remaining:
            await send(connection, item)
        connection.writer.close()

    remaining = iter(items)
    await asyncio.gather(*(client() for _ in range(clients)))


async def throughput(args, port, extractor, texts):
    async def send(connection, text):
        start = time.perf_counter()
        status, answer = await connection.ask("POST /extract", json.dumps({"texts": [text]}).encode())
        assert status == 200, answer
        waits.append(time.perf_counter() - start)

    waits, shares = [], []
    extractor.extract(texts[:64])
    await shared_out(port, args.clients, texts[:64], send)
    print("| Batch, texts/s | Server, texts/s | Share | Share by CPU time | Texts in a batch | Median wait, ms |")
    print("|--:" * 6 + "|")
    for _ in range(args.rounds):
        start, cpu = time.perf_counter(), time.process_time()
        extractor.extract(texts)
        batch, cpu = time.perf_counter() - start, time.process_time() - cpu
        waits, before, start = [], await metrics(port), time.perf_counter()
        await shared_out(port, args.clients, texts, send)
        server = time.perf_counter() - start
        used = {name: value - before[name] for name, value in (await metrics(port)).items()}
        shares.append(batch / server)
        print(
            f"| {len(texts) / batch:.1f} | {len(texts) / server:.1f} | {shares[-1]:.0%} "
            f"| {cpu / used['process_cpu_seconds_total']:.0%} | {len(texts) / used['setie_batch_texts_count']:.1f} "
            f"| {1000 * statistics.median(waits):.0f} |"
        )
    print(f"\nWith {args.clients} clients, the median share is {statistics.median(shares):.0%}.")


def unscored(record):
    return sorted(json.dumps(item | {"score": None}) for item in record["objects"])


async def soak(args, port, extractor, texts):
    expected = {
        threshold: {each.text: unscored(each.to_dict()) for each in extractor.extract(texts, threshold=threshold)}
        for threshold in (None, THRESHOLD)
    }
    counts = Counter()

    async def send(connection, number):
        chance = random.Random(number)
        if chance.random() < 0.2:
            body, due = chance.choice(list(BAD.items()))
            status, _ = await connection.ask("POST /extract", body)
            counts["bad requests"] += 1
            counts["WRONG: status"] += status != due
            return
        chosen, threshold = chance.sample(texts, chance.choice([1, 1, 1, 3])), chance.choice([None] * 9 + [THRESHOLD])
        mark = f"{number:b}".replace("0", " ").replace("1", "\t")  # makes a text unique, and changes no object
        body = json.dumps({"texts": [text + mark for text in chosen], "threshold": threshold}).encode()
        if chance.random() < 0.02:
            leaving = await Connection().open(port)
            leaving.send("POST /extract", body)
            leaving.writer.close()
            counts["clients that left"] += 1
            return
        status, answer = await connection.ask("POST /extract", body)
        records = json.loads(answer).get("records", [])
        counts["good requests"] += 1
        counts["WRONG: status"] += status != 200
        counts["WRONG: texts"] += [each["text"] for each in records] != [text + mark for text in chosen]
        for text, record in zip(chosen, records, strict=False):
            counts["texts"] += 1
            counts["objects"] += len(record["objects"])
            counts["texts whose objects differ from batch extraction"] += unscored(record) != expected[threshold][text]

    print("| Requests | Resident memory, MB |\n|--:|--:|")
    for tenth in range(10):
        numbers = range(args.requests * tenth // 10, args.requests * (tenth + 1) // 10)
        await shared_out(port, args.clients, numbers, send)
        print(f"| {numbers.stop:,} | {(await metrics(port))['process_resident_memory_bytes'] / 1e6:.0f} |", flush=True)
    print("", *(f"{name}: {count:,}" for name, count in sorted(counts.items())), sep="\n")
    if counts["WRONG: status"] or counts["WRONG: texts"]:
        sys.exit("some answers were wrong")


def main():
    tests = {"throughput": throughput, "soak": soak}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", choices=tests)
    parser.add_argument("model")
    parser.add_argument("file", type=Path)
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--format", default="aste")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=10_000)
    args = parser.parse_intermixed_args()
    texts = [record.text for record in formats.read(args.file, args.format)]
    with served(args.model, args.flags) as port:
        asyncio.run(tests[args.test](args, port, Extractor.load(args.model), texts))


if __name__ == "__main__":
    main()
