"""The API of `blkdat serve --rpc` against a real node."""

import json
import re
import sys
import urllib.error

import pytest
from live_parts import SERVERS, Process, satoshis


class Dashboard(Process):
    def __init__(self, home, node):
        flags = [node.home / "regtest", "--port", 0, "--cache-dir", home, *node.flags]
        super().__init__(home, [sys.executable, "-m", "blkdat", "serve", *flags])

    def start(self):
        self.launch()
        self.url = self.until(lambda: re.search("(?m)^http://.*/$", self.notes()))[0]
        self.until(lambda: self.get("live")["node"]["connected"])

    def get(self, path):
        """None for what is not found."""
        try:
            with SERVERS["LOOPBACK"].open(f"{self.url}api/{path}") as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code != 404:
                raise
            return None

    def reach(self, block):
        self.until(lambda: self.get("status")["tip"]["block_hash"] == block)


@pytest.fixture
def dashboard(node, tmp_path):
    with Dashboard(tmp_path, node) as dashboard:
        yield dashboard


def test_a_payment_is_pending_then_mined_then_reorganised(node, dashboard):
    address = node.getnewaddress("", "bech32")
    txid = node.sendtoaddress(address, "1.5")
    truth, fee = node.getrawtransaction(txid, True), node.fee(txid)
    pending = dashboard.until(lambda: dashboard.get(f"transaction/{txid}"))
    assert (pending["confirmations"], pending["fee"], pending["height"]) == (0, fee, None)
    assert (pending["wtxid"], pending["weight"]) == (truth["hash"], truth["weight"])
    assert [o["value"] for o in pending["outputs"]] == [satoshis(o["value"]) for o in truth["vout"]]
    assert dashboard.get("live")["transactions"][0]["txid"] == txid
    dashboard.until(lambda: dashboard.get("live/statistics")["fees"]["total"] == fee)

    [block] = node.mine()
    dashboard.reach(block)
    mined = dashboard.get(f"transaction/{txid}")
    assert (mined["confirmations"], mined["block_hash"]) == (1, block)
    assert (mined["inputs"], mined["outputs"]) == (pending["inputs"], pending["outputs"])
    assert dashboard.get(f"address/{address}")["balance"] == satoshis("1.5")

    node.invalidateblock(block)
    dashboard.reach(node.getbestblockhash())
    assert dashboard.get(f"address/{address}")["balance"] == 0
    assert dashboard.get(f"block/{block}") is None
    dashboard.reach(node.mine(2)[-1])
    assert dashboard.get(f"transaction/{txid}")["confirmations"] == 2
    assert dashboard.get("status")["supply"] == satoshis(node.gettxoutsetinfo()["total_amount"])
    assert dashboard.notes().count("building") == 1


def test_it_serves_on_while_the_node_is_down(node, dashboard):
    node.stop()
    try:
        dashboard.until(lambda: not dashboard.get("live")["node"]["connected"])
        assert "unavailable" in dashboard.get("live")["node"]["message"]
        assert dashboard.get("block/1")["height"] == 1
    finally:
        node.start()
    dashboard.until(lambda: dashboard.get("live")["node"]["connected"])
    dashboard.reach(node.mine()[0])
    assert dashboard.stop() == 0
