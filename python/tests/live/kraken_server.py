"""A server on loopback that answers as Kraken documents its public Trades endpoint."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

START = 1_700_000_040
PAGE = 1000


class Kraken(HTTPServer):
    """Trade n is made n hundredths of a second after START, at a price of 30,000.1 + n.

    `faults` are given out before any further trades: an HTTP status or one of Kraken's errors.
    """

    def __init__(self, count):
        super().__init__(("127.0.0.1", 0), _Trades)
        self.count, self.faults, self.requests = count, [], []
        self.flags = ["--kraken", "XBT/USD", "--kraken-url", f"http://127.0.0.1:{self.server_port}"]
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def page(self, since):
        def nanoseconds(n):
            return START * 10**9 + n * 10**7

        ids = range(1, self.count + 1)
        ids = [n for n in ids if nanoseconds(n) >= int(since)][:PAGE] if since else ids[-PAGE:]
        rows = [
            [f"{30_000 + n}.10000", "0.29000000", nanoseconds(n) / 1e9, "sb"[n % 2], "l", "", n]
            for n in ids
        ]
        return {"XXBTZUSD": rows, "last": str(nanoseconds(ids[-1]))}


class _Trades(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        server.requests.append(time.monotonic())
        fault = server.faults.pop(0) if server.faults else None
        if url.path != "/0/public/Trades":
            fault = "EGeneral:Unknown method"
        elif query["pair"] != "XBTUSD":
            fault = "EQuery:Unknown asset pair"
        answer = (
            {"error": [fault]}
            if fault
            else {"error": [], "result": server.page(query.get("since"))}
        )
        self.send_response(fault if isinstance(fault, int) else 200)
        if fault == 429:
            self.send_header("Retry-After", "3")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
