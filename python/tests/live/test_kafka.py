"""The Kafka sink against a real broker, read by kafka-python with the published definition."""

import json
import os
import runpy
import subprocess
import sys
import uuid

import pyspark
import pytest
from kafka import KafkaConsumer, TopicPartition
from kraken_server import Kraken
from live_parts import COIN, PATIENCE, Follower, best_chain, find, jars, node_chain, spend, until
from support import ROOT, spark_environment

TOPICS = ["bitcoin_blocks", "bitcoin_transactions", "realtime", "bitcoin_exchange"]


@pytest.fixture(scope="module")
def from_protobuf(tmp_path_factory):
    out, source = tmp_path_factory.mktemp("proto"), ROOT / "crates/blkdat-live/proto"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{source}", f"--python_out={out}"]
    subprocess.run([*protoc, "blkdat.proto"], check=True)
    event = runpy.run_path(str(out / "blkdat_pb2.py"))["Event"]

    def decode(value):
        [(_, row)] = event.FromString(value).ListFields()
        return {field.name: value for field, value in row.ListFields()}

    return decode


class Reader:
    """Gathers the records of the four topics, under names of its own if it has a prefix."""

    def __init__(self, broker, decode, prefix):
        self.decode, self.prefix, self.events = decode, prefix, []
        renamings = [f"--kafka-topic={topic}={prefix}{topic}" for topic in TOPICS if prefix]
        self.flags = ["--kafka", broker.address, *renamings]
        self.broker, self.consumer = broker, None

    def open(self):
        """From the start of the topics."""
        self.close()
        self.events = []
        self.consumer = KafkaConsumer(
            bootstrap_servers=self.broker.address, auto_offset_reset="earliest"
        )
        self.consumer.assign([TopicPartition(self.prefix + topic, 0) for topic in TOPICS])

    def close(self):
        if self.consumer:
            self.consumer.close()

    def poll(self):
        for records in self.consumer.poll(timeout_ms=100).values():
            for record in records:
                event = self.decode(record.value)
                assert record.headers == [("event", event["event"].encode())]
                place = {
                    "topic": record.topic.removeprefix(self.prefix),
                    "key": record.key.decode(),
                }
                self.events.append(event | place)
        return self.events

    def expect(self, kind, **fields):
        return until(lambda: find(self.poll(), kind, **fields), lambda: self.events[-3:])[0]


@pytest.fixture
def reader(broker, from_protobuf):
    readers = []

    def start(decode=from_protobuf, renamed=True):
        readers.append(Reader(broker, decode, f"{uuid.uuid4().hex}." if renamed else ""))
        readers[-1].open()
        return readers[-1]

    yield start
    for each in readers:
        each.close()


def test_a_consumer_sees_the_whole_story_with_the_nodes_own_fees(node, follow, reader):
    coin, topics = node.fund(1), reader(renamed=False)
    first = node.getblockcount() + 1
    follow(*topics.flags, "--source", node.home)

    def added(txid):
        return topics.expect(
            "mempool_added", topic="realtime", key=txid, txid=txid, fee=node.fee(txid)
        )

    payment = node.pay()
    assert 123_456_789 in [output.value for output in added(payment)["outputs"]]
    bumped = node.bumpfee(payment)["txid"]
    added(bumped)
    topics.expect("mempool_removed", key=payment, reason="replaced", replaced_by=bumped)
    parent = node.sendrawtransaction(spend([coin], [COIN - 10_000])[0])
    child = node.sendrawtransaction(spend([(parent, 0)], [COIN - 30_000])[0])
    added(parent)
    [spent] = added(child)["inputs"]
    assert (spent.address, spent.value) == (node.decodescript("51")["p2sh"], COIN - 10_000)
    assert (spent.script_sig, spent.HasField("spent_height")) == (b"\x01\x51", False)
    fees = {txid: node.fee(txid) for txid in (bumped, parent, child)}

    def mined():
        [block] = node.mine()
        header, total = node.getblockheader(block), node.getblockstats(block)["totalfee"]
        event = topics.expect("block", topic="bitcoin_blocks", key=block, fees=total)
        assert (event["time"], event["chainwork"]) == (header["time"] * 10**6, header["chainwork"])
        assert event["difficulty"] == pytest.approx(float(header["difficulty"]))
        for txid, fee in fees.items():
            place = {"key": txid, "block_hash": block, "fee": fee}
            topics.expect("transaction", topic="bitcoin_transactions", **place)
            topics.expect("mempool_removed", reason="mined", **place)
        return block

    stale = mined()
    node.invalidateblock(stale)
    topics.expect("block_disconnected", key=stale, height=first, fees=sum(fees.values()))
    until(lambda: all(len(find(topics.poll(), "mempool_added", txid=txid)) == 2 for txid in fees))
    node.stop()
    node.start()
    topics.expect("gap", topic="realtime", reason="node_unavailable")
    mined()
    assert best_chain(topics.events) == node_chain(node, first)


def test_killing_the_follower_or_the_broker_loses_no_block(node, follow, broker, reader, tmp_path):
    topics, first, position = reader(), node.getblockcount() + 1, tmp_path / "position"
    follower = follow(*topics.flags, "--position", position)
    until(position.exists)
    for _ in range(3):
        node.mine(4)
        follower.kill()
        node.mine()
        follower.start()
    until(lambda: json.loads(position.read_text())["tip"]["next_height"] > node.getblockcount())
    topics.close()

    # One outage, which a follower meets and dies in, and its successor waits out.
    broker.kill()
    acknowledged = node.getblockcount()
    node.mine(3)
    follower.until(lambda: "Kafka: " in follower.notes())
    assert follower.stop() == 0
    assert json.loads(position.read_text())["tip"]["next_height"] == acknowledged + 1
    follower.start()
    node.mine(3)
    broker.start()
    [last] = node.mine()
    follower.until(lambda: last in position.read_text())

    topics.open()
    topics.expect("block", key=last)
    assert best_chain(topics.events) == node_chain(node, first)
    topics.expect("transaction", block_hash=last)
    assert {e["height"] for e in find(topics.events, "transaction")} == set(node_chain(node, first))


def test_tls_and_sasl(node, broker, reader, tmp_path):
    topics, settings, height = reader(json.loads), tmp_path / "settings", node.getblockcount()
    flags = [*node.flags, "--kafka", broker.secure_address, *topics.flags[2:]]
    flags += ["--kafka-format", "json", "--kafka-config", settings]
    for password, code in [("hunter2", 1), (broker.PASSWORD, 0)]:
        settings.write_text(f"""
            # A comment.
            security.protocol=SASL_SSL
            ssl.ca.location={broker.certificate}
            sasl.mechanism=PLAIN
            sasl.username=me
            sasl.password={password}
        """)
        follower = Follower(tmp_path, *flags, "--from-height", height, "--to-height", height)
        assert follower.run() == code, follower.notes()
        assert ("Authentication failed" in follower.notes()) == bool(code)
        assert password not in follower.notes()
    topics.expect("block", height=height, block_hash=node.getbestblockhash())


def test_a_transaction_above_the_size_limit_goes_without_its_lists(node, follow, reader):
    coin, topics = node.fund(1), reader()
    follow(*topics.flags, "--kafka-option", "message.max.bytes=10000")
    txid = node.sendrawtransaction(spend([coin], [COIN // 1000] * 990)[0])
    assert "outputs" not in topics.expect(
        "mempool_added", txid=txid, output_count=990, fee=COIN // 100
    )


def test_trades_go_to_their_topic(follow, reader):
    topics = reader()
    with Kraken(count=2) as kraken:
        follow(*topics.flags, *kraken.flags)
        trade = topics.expect("trade", topic="bitcoin_exchange", key="kraken:XBT/USD:2")
    assert (trade["price"], trade["volume"], trade["side"]) == (
        "30002.10000000",
        "0.29000000",
        "sell",
    )


def test_the_spark_example_computes_the_statistics(node, follow, broker, reader, tmp_path):
    topics = reader(json.loads)
    fees = {txid: node.fee(txid) for txid in (node.pay(), node.pay("2"))}
    # The second run announces the same mempool again.
    for runs in (1, 2):
        follower = follow(*topics.flags, "--kafka-format", "json")
        until(lambda runs=runs: len(find(topics.poll(), "mempool_added")) == 2 * runs)
        follower.stop()

    needed = ("spark-sql-kafka", "spark-token-provider", "kafka-clients", "commons-pool2")
    source = jars("spark-kafka", f"-Dspark.version={pyspark.__version__}")
    paths = ",".join(str(jar) for jar in source.iterdir() if jar.name.startswith(needed))
    env = os.environ | spark_environment()
    more = f"--master local[2] --jars {paths} --conf spark.sql.shuffle.partitions=1"
    env["PYSPARK_SUBMIT_ARGS"] = f"{more} {env['PYSPARK_SUBMIT_ARGS']}"
    example = [sys.executable, ROOT / "examples/spark_realtime.py", broker.address, "--once"]
    example += ["--topic", f"{topics.prefix}realtime"]
    done = subprocess.run(
        example, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=3 * PATIENCE
    )
    assert done.returncode == 0, done.stderr[-4000:]

    lines = [line for line in done.stdout.splitlines() if line.startswith("|")]
    names, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    windows = [dict(zip(names, row, strict=True)) for row in rows if row != names]
    fullest = max(windows, key=lambda window: int(window["count"]))
    volume = sum(e["output_value"] for e in find(topics.events, "mempool_added")) // 2
    figures = [int(fullest[name]) for name in ("count", "total_volume", "total_fees", "max_fees")]
    assert figures == [2, volume, sum(fees.values()), max(fees.values())]
