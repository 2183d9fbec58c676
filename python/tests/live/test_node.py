"""`blkdat follow` and `blkdat.follow` against a real node."""

import json
import shutil
import signal
import socket
from datetime import datetime

import pyarrow.parquet as pq
import pytest
import zmq
from live_parts import COIN, Follower, best_chain, find, node_chain, satoshis, spend, until

import blkdat


def saved(path):
    return json.loads(path.read_text()) if path.exists() else {}


def test_a_payment_is_added_and_then_mined(node, follow):
    follower = follow("--transactions")
    txid = node.pay()
    truth, fee = node.getrawtransaction(txid, True), node.fee(txid)
    spent = [node.gettxout(i["txid"], i["vout"], False) for i in truth["vin"]]
    added = follower.expect("mempool_added", txid=txid, fee=fee, height=None, wtxid=truth["hash"])
    for ours, theirs in [(added["inputs"], spent), (added["outputs"], truth["vout"])]:
        assert [(each["address"], each["value"]) for each in ours] == [
            (each["scriptPubKey"]["addresses"][0], satoshis(each["value"])) for each in theirs
        ]

    [block] = node.mine()
    place = {"txid": txid, "block_hash": block, "first_seen": added["first_seen"], "fee": fee}
    follower.expect("mempool_removed", reason="mined", **place)
    follower.expect("transaction", inputs=added["inputs"], **place)
    follower.expect("block", block_hash=block, fees=node.getblockstats(block)["totalfee"])
    assert follower.stop() == 0
    assert not find(follower.events, "gap", reason="stopped")


def test_a_chain_of_unconfirmed_spends_is_replaced_as_a_whole(node, follow):
    coin, follower = node.fund(1), follow()
    chain, outpoint = [], coin
    for link in range(1, 6):
        raw, txid = spend([outpoint], [COIN - 10_000 * link])
        chain.append(node.sendrawtransaction(raw))
        outpoint = txid, 0
    for txid in chain:
        added = follower.expect("mempool_added", txid=txid, fee=10_000)
        height = node.getblockcount() if txid == chain[0] else None
        assert added["inputs"][0]["spent_height"] == height

    node.mine_only(chain[0])
    rival = node.sendrawtransaction(spend([(chain[0], 0)], [COIN - 500_000])[0])
    follower.expect("mempool_added", txid=rival, fee=490_000)
    removed = {
        e["txid"]: (e["reason"], e["replaced_by"]) for e in find(follower.events, "mempool_removed")
    }
    assert removed == {chain[0]: ("mined", None)} | dict.fromkeys(chain[1:], ("replaced", rival))


def test_a_block_that_conflicts_replaces_and_its_unseen_fees_are_unknown(node, follow):
    coin, follower = node.fund(1), follow()
    loser = node.sendrawtransaction(spend([coin], [COIN - 10_000])[0])
    follower.expect("mempool_added", txid=loser)
    raw, winner = spend([coin], [COIN - 20_000])
    follower.expect("block", block_hash=node.mine_only(raw), fees=None)
    follower.expect("mempool_removed", txid=loser, reason="replaced", replaced_by=winner)
    assert "--source" in follower.notes()


def test_a_backfill_and_new_blocks_equal_the_tables(node, follow, tmp_path):
    coin = node.fund(1)
    follower = follow("--from-height", 0, "--transactions", "--source", node.home)
    follower.expect("block", height=node.getblockcount())
    raw, txid = spend([coin], [COIN - 20_000])
    node.mine_only(raw)
    follower.expect("transaction", txid=txid, fee=20_000)

    blkdat.open(node.home).export(tmp_path / "export", format="jsonl")
    for table, kind in [("blocks", "block"), ("transactions", "transaction")]:
        files = sorted((tmp_path / "export" / table).glob("*.jsonl"))
        rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
        assert len(rows) > 110
        assert [{name: e[name] for name in rows[0]} for e in find(follower.events, kind)] == rows


def test_a_reorganisation_while_stopped_is_unwound(node, follow, tmp_path):
    follower = follow()
    txid = node.pay()
    stale = node.mine(2)
    [position] = (tmp_path / ".local/state/blkdat").glob("*.lock")
    until(lambda: stale[1] in saved(position.with_suffix("")).get("tip", {}).get("hashes", []))
    until(lambda: saved(position.with_suffix(""))["watched_until"])
    follower.kill()
    first = node.getblockcount() - 1
    node.invalidateblock(stale[0])
    new = [node.mine_only() for _ in range(3)]

    follower.reader.join()
    follower.events.clear()
    follower.start()
    follower.expect("mempool_added", txid=txid)
    assert [(e["event"], e.get("block_hash"), e.get("height")) for e in follower.events] == [
        ("block_disconnected", stale[1], first + 1),
        ("block_disconnected", stale[0], first),
        *(("block", block, first + n) for n, block in enumerate(new)),
        ("gap", None, None),
        ("mempool_added", None, None),
    ]
    follower.expect("gap", reason="stopped")


def test_a_restart_with_a_new_cookie_is_a_gap_and_loses_nothing(node, follow):
    follower, kept = follow(), node.pay()
    follower.expect("mempool_added", txid=kept)
    cookies = [node.cookie.read_text()]
    node.stop()
    node.start()
    cookies.append(node.cookie.read_text())
    follower.expect("gap", reason="node_unavailable")
    [block] = node.mine()
    follower.expect("mempool_removed", txid=kept, reason="mined", block_hash=block)
    assert len(find(follower.events, "mempool_added")) == 1
    assert cookies[0] != cookies[1]
    assert not any(cookie.split(":")[1] in follower.notes() for cookie in cookies)


def test_a_transaction_that_expires_is_dropped(node, follow):
    coins, follower = [node.fund(1), node.fund(1)], follow()
    old = node.sendrawtransaction(spend(coins[:1], [COIN - 10_000])[0])
    follower.expect("mempool_added", txid=old)
    node.setmocktime(node.getmempoolentry(old)["time"] + 15 * 86_400)
    try:
        node.sendrawtransaction(spend(coins[1:], [COIN - 10_000])[0])
        follower.expect("mempool_removed", txid=old, reason="dropped", replaced_by=None)
    finally:
        node.setmocktime(0)


def test_zmq_brings_events_without_polling_and_a_lost_message_is_a_gap(node, follow):
    with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
        publisher.linger, publisher.rcvtimeo = 0, 60_000
        port = publisher.bind_to_random_port("tcp://127.0.0.1")

        def announce(counter, hash, label):
            body = bytes.fromhex(hash) + label
            if label in b"AR":
                last = node.getrawmempool(False, True)["mempool_sequence"] - 1
                body += last.to_bytes(8, "little")
            publisher.send_multipart([b"sequence", body, counter.to_bytes(4, "little")])

        waiting = node.pay()
        follower = follow("--zmq", f"tcp://127.0.0.1:{port}", "--poll-interval", 3_600_000)
        assert publisher.recv() == b"\x01sequence"
        follower.expect("mempool_added", txid=waiting)
        announce(7, first := node.pay(), b"A")
        follower.expect("mempool_added", txid=first)

        # Only what is announced is fetched, until the counter shows that something was not.
        unannounced = node.pay()
        announce(8, second := node.pay(), b"A")
        follower.expect("mempool_added", txid=second)
        assert not find(follower.events, "mempool_added", txid=unannounced)
        assert not find(follower.events, "gap")
        announce(10, node.pay(), b"A")
        follower.expect("gap", reason="zmq_messages_lost")
        follower.expect("mempool_added", txid=unannounced)

        [block] = node.mine()
        announce(11, block, b"C")
        follower.expect("mempool_removed", txid=first, reason="mined", block_hash=block)


def test_the_archive_outlives_kill_9(node, follow, tmp_path):
    first, archive, position = node.getblockcount() + 1, tmp_path / "archive", tmp_path / "position"
    txid = node.pay()
    fee = node.fee(txid)
    follower = follow("--archive", archive, "--position", position)
    until(lambda: saved(position).get("watched_until"))
    for _ in range(3):
        node.mine(2)
        until(lambda: saved(position)["tip"]["next_height"] > node.getblockcount())
        node.mine(3)
        follower.kill()
        follower.start()
    until(lambda: saved(position)["tip"]["next_height"] > node.getblockcount())
    assert follower.stop() == 0

    assert best_chain(pq.read_table(archive / "blocks").to_pylist()) == node_chain(node, first)
    mempool = pq.read_table(archive / "mempool").to_pylist()
    [added] = find(mempool, "mempool_added", txid=txid, fee=fee)
    assert isinstance(added["first_seen"], datetime)
    assert find(mempool, "mempool_removed", txid=txid, height=first)
    assert find(pq.read_table(archive / "transactions").to_pylist(), "transaction", txid=txid)
    assert follower.events == []


def test_the_archive_can_be_on_s3(node, tmp_path, server):
    from pyarrow.fs import S3FileSystem

    place, last = f"{server('S3_BUCKET')}/{tmp_path.name}", node.getblockcount()
    heights = ["--from-height", 0, "--to-height", last]
    follower = Follower(tmp_path, *node.flags, *heights, "--archive", f"s3://{place}")
    assert follower.run() == 0, follower.notes()
    keys = {"access_key": server("S3_ACCESS_KEY"), "secret_key": server("S3_SECRET_KEY")}
    s3 = S3FileSystem(endpoint_override=server("S3_ENDPOINT"), region="us-east-1", **keys)
    blocks = pq.read_table(f"{place}/blocks", filesystem=s3).to_pylist()
    assert best_chain(blocks) == node_chain(node, 0)


def test_the_python_iterator_keeps_statistics_and_a_position(node, tmp_path):
    settings = {"rpc_cookie": node.cookie, "position": tmp_path / "position"}
    fees = {txid: node.fee(txid) for txid in (node.pay(), node.pay("2"))}
    with blkdat.follow(node.url, **settings) as feed:
        assert {e["txid"]: e["fee"] for e in (next(feed), next(feed))} == fees
        assert feed.statistics()["count"] == 2
        assert feed.statistics()["fees"]["total"] == sum(fees.values())
        assert {each["txid"]: each["fee"] for each in feed.recent()} == fees
        with pytest.raises(blkdat.FollowError, match="another follower"):
            blkdat.follow(node.url, **settings)
    assert list(feed) == []

    blocks = node.mine(2)
    events = blkdat.follow(node.url, **settings, to_height=node.getblockcount())
    assert [e["block_hash"] for e in events] == blocks


def test_an_interrupted_python_iterator_loses_no_event(node):
    def interrupt(_, frame):
        if frame.f_code is blkdat.Feed.__next__.__code__:
            raise KeyboardInterrupt

    node.mine(30)
    last, heights, interruptions = node.getblockcount(), [], 0
    feed = blkdat.follow(node.url, rpc_cookie=node.cookie, from_height=0, to_height=last)
    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
    try:
        while True:
            try:
                heights.extend(event["height"] for event in feed)
                break
            except KeyboardInterrupt:
                interruptions += 1
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert interruptions > 0
    assert heights == list(range(last + 1))


def test_the_login_can_come_from_the_environment_or_the_default_directory(node, tmp_path):
    flags = [
        "--rpc",
        node.url,
        "--network",
        "litecoin-regtest",
        "--from-height",
        1,
        "--to-height",
        1,
    ]
    assert Follower(tmp_path, *flags).run() == 1

    follower = Follower(tmp_path, *flags)
    user, password = node.cookie.read_text().split(":")
    follower.env |= {"BLKDAT_RPC_USER": user, "BLKDAT_RPC_PASSWORD": password}
    assert (follower.run(), len(follower.events)) == (0, 1)

    (tmp_path / ".litecoin/regtest").mkdir(parents=True)
    shutil.copy(node.cookie, tmp_path / ".litecoin/regtest")
    follower = Follower(tmp_path, *flags)
    assert (follower.run(), len(follower.events)) == (0, 1)


def test_an_address_that_never_answered_is_an_error():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(blkdat.FollowError, match=f"at http://{place} is unavailable"):
            next(blkdat.follow(f"http://me:hunter2@{place}/token"))


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ([], 1, "refused the user and password"),
        (["--rpc-cookie", "absent"], 1, "without the cookie absent"),
        (["--zmq", "28332"], 2, "zmq must be"),
        (["--from-height", 2, "--to-height", 1], 2, "above to_height"),
        (["--kraken", "XBTUSD"], 2, "not a pair"),
        (["--kafka", "BROKER", "--kafka-option", "hunter2"], 2, "KEY=VALUE"),
        (["--kafka", "BROKER", "--kafka-option", "sasl.pasword=hunter2"], 2, "sasl.pasword"),
        (["--kafka", "BROKER", "--kafka-topic", "realtme=x"], 2, "nearest is realtime"),
    ],
)
def test_errors_name_their_cause_and_no_password(node, tmp_path, flags, code, message):
    # No case gets as far as a broker or an exchange, so the node's address stands in for both.
    url = node.url.replace("//", "//me:hunter2@")
    flags = [str(flag).replace("BROKER", node.url.removeprefix("http://")) for flag in flags]
    follower = Follower(tmp_path, "--rpc", url, "--kraken-url", node.url, *flags)
    assert follower.run() == code
    assert message in follower.notes()
    assert "hunter2" not in follower.notes()
