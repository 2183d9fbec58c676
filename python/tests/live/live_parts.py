"""The real parts of the live tests and benchmark, all on loopback: a node, a broker, a follower."""

import base64
import hashlib
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from decimal import Decimal
from pathlib import Path

SERVERS = runpy.run_path(str(Path(__file__).resolve().parents[3] / "scripts" / "with-servers"))
PATIENCE = 120
COIN = 100_000_000

# Pay to the hash of the script OP_TRUE, which anyone can spend without signing.
ANYONE = bytes.fromhex("a914da1745e9b549bd0bfa1a569971c77eba30cd5a4b87")


def until(condition, explain=lambda: ""):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{explain()}"
        time.sleep(0.01)
    return value


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def jars(name, *properties):
    return SERVERS["install_jars"](name, SERVERS["SOURCES"] / f"{name}.xml", *properties)


def satoshis(coins):
    return int(Decimal(coins) * COIN)


def spend(outpoints, values, script=ANYONE):
    """The hex and the id of a transaction that spends outputs which pay to ANYONE."""

    def counted(items):
        size = (
            bytes([len(items)]) if len(items) < 253 else b"\xfd" + len(items).to_bytes(2, "little")
        )
        return size + b"".join(items)

    unlock = b"\x02\x01\x51\xfd\xff\xff\xff"
    inputs = [bytes.fromhex(txid)[::-1] + n.to_bytes(4, "little") + unlock for txid, n in outpoints]
    outputs = [value.to_bytes(8, "little") + bytes([len(script)]) + script for value in values]
    raw = b"\x02\0\0\0" + counted(inputs) + counted(outputs) + bytes(4)
    return raw.hex(), hashlib.sha256(hashlib.sha256(raw).digest()).digest()[::-1].hex()


class Process:
    """A program that can be started again, with its messages in a file."""

    def __init__(self, home, command):
        self.home, self.command, self.process = home, list(map(str, command)), None
        self.env = {"HOME": str(home)}
        self.log = home / f"log-{time.monotonic_ns()}"

    def launch(self, stdout=None):
        # Without these, a program would find the user's own node and settings.
        env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "BLKDAT_RPC_"))}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=env | self.env, stdout=stdout or log, stderr=log
            )

    def notes(self):
        return self.log.read_text()

    def until(self, condition):
        """As `until`, but gives up as soon as the program has ended."""

        def check():
            assert self.process.poll() is None, self.notes()[-4000:]
            return condition()

        return until(check, lambda: self.notes()[-4000:])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()


class RpcError(Exception):
    pass


class Node(Process):
    """Litecoin Core in regtest. From height 431 on it would need MWEB transactions."""

    def __init__(self, home, *settings):
        [port] = free_ports(1)
        self.url, self.cookie = f"http://127.0.0.1:{port}", home / "regtest" / ".cookie"
        alone = "-listen=0 -connect=0 -dnsseed=0 -discover=0 -upnp=0 -listenonion=0"
        rpc = f"-rpcport={port} -rpcbind=127.0.0.1 -rpcallowip=127.0.0.1"
        wallet = "-fallbackfee=0.001 -walletrbf=1 -mempoolreplacement=1 -keypool=10"
        flags = f"-regtest -checkmempool=0 {alone} {rpc} {wallet}".split()
        super().__init__(home, ["litecoind", f"-datadir={home}", *flags, *settings])
        self.flags = ["--rpc", self.url, "--rpc-cookie", self.cookie]

    def start(self):
        def is_ready():
            try:
                return self.getmempoolinfo()["loaded"]
            except OSError, RpcError:
                return False

        is_new = self.process is None
        self.launch()
        self.until(is_ready)
        (self.createwallet if is_new else self.loadwallet)("test")
        if is_new:
            self.mine(110)

    def batch(self, calls):
        body = [{"id": n, "method": call[0], "params": call[1:]} for n, call in enumerate(calls)]
        login = {"Authorization": f"Basic {base64.b64encode(self.cookie.read_bytes()).decode()}"}
        request = urllib.request.Request(self.url, json.dumps(body).encode(), login)
        with SERVERS["LOOPBACK"].open(request, timeout=PATIENCE) as response:
            replies = json.load(response, parse_float=Decimal)
        for reply in replies:
            if reply["error"]:
                raise RpcError(reply["error"])
        return [reply["result"] for reply in replies]

    def __getattr__(self, method):
        return lambda *params: self.batch([(method, *params)])[0]

    def mine(self, count=1):
        return self.generatetoaddress(count, self.getnewaddress())

    def mine_only(self, *transactions):
        return self.generateblock(self.getnewaddress(), transactions)["hash"]

    def pay(self, coins="1.23456789"):
        return self.sendtoaddress(self.getnewaddress("", "bech32"), coins)

    def fee(self, txid):
        return satoshis(self.getmempoolentry(txid)["fees"]["base"])

    def fund(self, coins):
        """A confirmed output that pays to ANYONE."""
        txid = self.sendtoaddress(self.decodescript("51")["p2sh"], coins)
        outputs = self.getrawtransaction(txid, True)["vout"]
        self.mine()
        return txid, next(o["n"] for o in outputs if o["scriptPubKey"]["hex"] == ANYONE.hex())


class Broker(Process):
    """Apache Kafka as one KRaft node, with a second listener that wants TLS and a password."""

    PASSWORD = "correct-horse"

    def __init__(self, home):
        self.port, secure, controller = free_ports(3)
        self.address, self.secure_address = f"127.0.0.1:{self.port}", f"127.0.0.1:{secure}"
        self.certificate, keys, self.settings = (
            home / "ca.pem",
            home / "keys.p12",
            home / "settings",
        )
        store = ["-keystore", keys, "-storepass", self.PASSWORD, "-alias", "broker"]
        subject = ["-keyalg", "EC", "-dname", "CN=127.0.0.1", "-ext", "san=ip:127.0.0.1"]
        for action in (
            ["-genkeypair", *subject],
            ["-exportcert", "-rfc", "-file", self.certificate],
        ):
            subprocess.run(["keytool", *action, *store], check=True, capture_output=True)
        login = "org.apache.kafka.common.security.plain.PlainLoginModule"
        user = f'user_me="{self.PASSWORD}"'
        listeners = f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address}"
        self.settings.write_text(f"""
            process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@127.0.0.1:{controller}
            controller.listener.names=CONTROLLER
            listeners={listeners},CONTROLLER://127.0.0.1:{controller}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
            log.dirs={home}/data
            log.cleaner.enable=false
            broker.session.timeout.ms=3000
            broker.heartbeat.interval.ms=500
            offsets.topic.replication.factor=1
            ssl.keystore.location={keys}
            ssl.keystore.password={self.PASSWORD}
            sasl.enabled.mechanisms=PLAIN
            listener.name.sasl_ssl.plain.sasl.jaas.config={login} required {user};
        """)
        self.java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-cp", f"{jars('kafka')}/*"]
        super().__init__(home, [*self.java, "kafka.Kafka", self.settings])

    def start(self):
        def is_listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        if self.process is None:
            cluster = ["-t", "blkdat-tests-AAAAAAAAA", "-c", self.settings]
            tool = [*self.java, "kafka.tools.StorageTool", "format", *cluster]
            subprocess.run(tool, check=True, capture_output=True)
        self.launch()
        self.until(is_listening)


class Follower(Process):
    """`blkdat follow`. What it prints is gathered in `events`, over all its runs."""

    def __init__(self, home, *arguments):
        super().__init__(home, [sys.executable, "-m", "blkdat", "follow", *arguments])
        self.events = []

    def start(self):
        starts = self.notes().count("following") if self.process else 0
        self.launch(subprocess.PIPE)
        self.reader = threading.Thread(target=self.read, args=[self.process.stdout], daemon=True)
        self.reader.start()
        self.until(lambda: self.notes().count("following") > starts)

    def read(self, lines):
        with lines:
            self.events.extend(json.loads(line) for line in lines if line.endswith(b"\n"))

    def run(self):
        """Runs it to its end, and gives the exit code."""
        self.launch(subprocess.PIPE)
        with self.process:
            watchdog = threading.Timer(PATIENCE, self.process.kill)
            watchdog.start()
            self.read(self.process.stdout)
        watchdog.cancel()
        return self.process.returncode

    def expect(self, kind, **fields):
        return self.until(lambda: find(self.events, kind, **fields))[0]


def find(events, kind, **fields):
    wanted = {"event": kind, **fields}.items()
    return [e for e in list(events) if all(e.get(name) == value for name, value in wanted)]


def best_chain(events):
    """The hash at each height after all block events, which may repeat but must never skip."""
    chain = {}
    for event in events:
        height = event.get("height")
        if event["event"] == "block":
            chain = {h: block for h, block in chain.items() if h < height}
            assert not chain or chain[height - 1] == event["previous_block_hash"]
            chain[height] = event["block_hash"]
        elif event["event"] == "block_disconnected" and chain.get(height) == event["block_hash"]:
            del chain[height]
    return chain


def node_chain(node, first):
    heights = range(first, node.getblockcount() + 1)
    return dict(zip(heights, node.batch([("getblockhash", h) for h in heights]), strict=True))
