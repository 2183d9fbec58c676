"""The live feed's delay, rate and memory, with a node and a broker on this machine (Linux)."""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from kafka import KafkaConsumer, TopicPartition
from live_parts import COIN, Broker, Follower, Node, spend

MEMPOOL = 100_000
PAYMENTS = 200
FANOUT = 2_000
FEE = 5_000
VALUE = COIN // 1_000

# Each round mines a block of about 9,000 transactions and adds as many.
ROUNDS = 15

Coin = tuple[str, int]


class Lines(Follower):
    """A follower that prints, and the time at which each new transaction was read from it."""

    def __init__(self, home: Path, *arguments: object) -> None:
        super().__init__(home, *arguments)
        self.arrivals: dict[str, float] = {}

    def read(self, lines: object) -> None:
        for line in lines:
            if line.startswith(b'{"event":"mempool_added"'):
                start = line.index(b'"txid":"') + 8
                self.arrivals[line[start : start + 64].decode()] = time.perf_counter()


def confirmed_coins(node: Node, count: int) -> list[Coin]:
    parents = -(-count // FANOUT)
    share = FANOUT * VALUE + COIN // 10
    raw, root = spend([node.fund(parents * share // COIN + 1)], [share] * parents)
    node.mine_only(raw)
    coins = []
    for first in range(0, parents, 10):
        fans = [
            spend([(root, n)], [VALUE] * FANOUT) for n in range(first, min(first + 10, parents))
        ]
        node.mine_only(*(raw for raw, _ in fans))
        coins += [(txid, n) for _, txid in fans for n in range(FANOUT)]
    return coins


def send(node: Node, coins: list[Coin], count: int) -> list[str]:
    """Payments with one input and two outputs."""
    txids = []
    for first in range(0, count, 1000):
        batch = [coins.pop() for _ in range(min(1000, count - first))]
        raws = [spend([coin], [VALUE // 2, VALUE // 2 - FEE])[0] for coin in batch]
        txids += node.batch([("sendrawtransaction", raw) for raw in raws])
    return txids


def delays(node: Node, follower: Lines, coins: list[Coin], count: int) -> list[float]:
    """Milliseconds from just before the node is given a payment until its line is read."""
    chance, sent = random.Random(1), {}
    for _ in range(count):
        time.sleep(chance.uniform(0, 0.2))
        start = time.perf_counter()
        sent[send(node, coins, 1)[0]] = start
    follower.until(lambda: all(txid in follower.arrivals for txid in sent))
    return [1000 * (follower.arrivals[txid] - start) for txid, start in sent.items()]


def resident_megabytes(follower: Follower) -> float:
    pages = int(Path(f"/proc/{follower.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def kafka_rate(node: Node, home: Path, count: int) -> float:
    """From the start of the process until the broker holds the node's whole mempool."""
    with Broker(home) as broker:
        warm_up = ["--kafka", broker.address, "--kafka-topic", "bitcoin_blocks=realtime"]
        last = ["--from-height", 0, "--to-height", 0, "--no-position"]
        assert Follower(home, *node.flags, *warm_up, *last).run() == 0
        consumer, topic = (
            KafkaConsumer(bootstrap_servers=broker.address),
            TopicPartition("realtime", 0),
        )
        goal = consumer.end_offsets([topic])[topic] + count
        start = time.perf_counter()
        with Follower(home, *node.flags, "--kafka", broker.address) as follower:
            follower.until(lambda: time.sleep(0.05) or consumer.end_offsets([topic])[topic] >= goal)
            rate = count / (time.perf_counter() - start)
        consumer.close()
        return rate


def measure(home: Path) -> dict[str, float]:
    figures = {}
    with Node(home, "-maxmempool=1000", "-persistmempool=0") as node:
        node.mine(10)
        coins = confirmed_coins(node, MEMPOOL + 2 * PAYMENTS + ROUNDS * 10_000)
        with Lines(home, *node.flags, "--no-position") as follower:
            times = delays(node, follower, coins, PAYMENTS)
        figures["delay_median_ms"] = statistics.median(times)
        figures["delay_p95_ms"] = statistics.quantiles(times, n=20)[-1]

        send(node, coins, MEMPOOL - PAYMENTS)
        figures["kafka_per_second"] = kafka_rate(node, home, MEMPOOL)
        start = time.perf_counter()
        with Lines(home, *node.flags, "--no-position") as follower:
            follower.until(lambda: len(follower.arrivals) == MEMPOOL)
            figures["json_per_second"] = MEMPOOL / (time.perf_counter() - start)
            times = delays(node, follower, coins, PAYMENTS // 2)
            figures["full_mempool_delay_p95_ms"] = statistics.quantiles(times, n=20)[-1]
            memory = []
            for _ in range(ROUNDS):
                node.mine()
                txids = send(node, coins, MEMPOOL - node.getmempoolinfo()["size"])
                follower.until(lambda txids=txids: all(txid in follower.arrivals for txid in txids))
                memory.append(resident_megabytes(follower))
        print("MB after each block:", *map(round, memory), file=sys.stderr)
        third = ROUNDS // 3
        figures["memory_mb"] = max(memory)
        figures["memory_growth"] = max(memory[-third:]) / max(memory[third:-third])
    return figures


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        figures = measure(Path(home))
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))
    targets = {
        "a payment within 300 ms at the 95th percentile": figures["delay_p95_ms"] <= 300,
        "5,000 transactions a second as JSON": figures["json_per_second"] >= 5_000,
        "5,000 transactions a second into Kafka": figures["kafka_per_second"] >= 5_000,
        "memory within 10% as the mempool turns over": figures["memory_growth"] <= 1.1,
    }
    for target, is_met in targets.items():
        print("met:   " if is_met else "MISSED:", target)
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
