"""Generates a crawl that looks like Common Crawl's to a scanner, and lists the addresses in it.

Each page is a request, a response and a metadata record, each in its own gzip member. Pages differ
in size, language and charset, and have what keeps an address finder busy: minified scripts, hashes,
tokens, base64 fonts and images, character references, escaped URLs, and near misses.
"""

import base64
import gzip
import hashlib
import itertools
import json
import random
import struct
import uuid
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.parse import quote

import segno

FILES = 8
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
# The share of pages, the letters by frequency, what parts words, and the charset.
WRITINGS = [
    (55, "etaoinshrdlcumwfgypbvk", " ", "utf-8"),
    (20, "enisratdhulcgmobéwfküzàp", " ", "utf-8"),
    (3, "enisratdhulcgmobéwfküzàp", " ", "windows-1252"),
    (8, "".join(map(chr, range(0x430, 0x450))), " ", "utf-8"),
    (2, "".join(map(chr, range(0x430, 0x450))), " ", "windows-1251"),
    (9, "".join(map(chr, range(0x4E00, 0x5600))), "", "utf-8"),
    (3, "".join(map(chr, range(0x4E00, 0x5600))), "", "gbk"),
]
# Real crawls have fewer.
PAGES_TO_A_HIT = 1000


def base58check(payload: bytes) -> str:
    number, digits = int.from_bytes(payload + sha256d(payload)[:4]), ""
    while number:
        number, digit = divmod(number, 58)
        digits = BASE58[digit] + digits
    return "1" * (len(payload) - len(payload.lstrip(b"\0"))) + digits


def sha256d(data: bytes) -> bytes:
    return hashlib.sha256(hashlib.sha256(data).digest()).digest()


def bech32_residue(symbols: list[int]) -> int:
    """BIP 173's checksum of some symbols after `bc1`."""
    residue = 1
    for symbol in [3, 3, 0, 2, 3, *symbols]:
        top, residue = residue >> 25, (residue & 0x1FFFFFF) << 5 ^ symbol
        for bit, term in enumerate([0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3]):
            residue ^= term * (top >> bit & 1)
    return residue


def png(width: int, height: int, pixel: Callable[[int, int], bytes]) -> str:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = (b"\0" + b"".join(pixel(x, y) for x in range(width)) for y in range(height))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    parts = map(chunk, [header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND"])
    image = b"\x89PNG\r\n\x1a\n" + b"".join(parts)
    return "data:image/png;base64," + base64.b64encode(image).decode()


class Web(random.Random):
    """Pages are drawn from large pools of parts; their hashes and tokens are new each time."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.name = self.speaker(WRITINGS[0][1], "-", 300)
        self.slug = self.speaker(WRITINGS[0][1], "-", 3000)
        self.say = [self.speaker(letters, space, 3000) for _, letters, space, _ in WRITINGS]
        self.markup = [[self.block(say) for _ in range(3000)] for say in self.say]
        self.statements = [self.statement() for _ in range(5000)]
        self.rules = [self.rule() for _ in range(3000)]
        self.icons = [self.picture(side, side) for side in [16, 20, 24, 32, 48, 64] * 10]
        self.logos = [
            self.picture(self.randint(120, 300), self.randint(40, 120)) for _ in range(20)
        ]

    def speaker(self, letters: str, space: str, size: int) -> Callable[[int], str]:
        def zipf(count: int) -> list[float]:
            return list(itertools.accumulate(1 / rank for rank in range(2, count + 2)))

        lengths = (self.randint(2, 10) if space else self.randint(1, 3) for _ in range(size))
        weights, ranks = zipf(len(letters)), zipf(size)
        words = ["".join(self.choices(letters, cum_weights=weights, k=k)) for k in lengths]
        return lambda count: space.join(self.choices(words, cum_weights=ranks, k=count))

    def hex(self, size: int) -> str:
        return self.randbytes(size).hex()

    def base64(self, size: int) -> str:
        return base64.b64encode(self.randbytes(size)).decode()

    def picture(self, width: int, height: int) -> str:
        """Blots of colour on nothing."""
        cell = self.randint(2, 9)
        colours = [bytes(4)] * 4 + [self.randbytes(3) + b"\xff" for _ in range(4)]
        cells = self.choices(colours, k=1009)
        return png(width, height, lambda x, y: cells[(x // cell + y // cell * 97) % 1009])

    def block(self, say: Callable[[int], str]) -> str:
        name, slug, number = self.name(2), self.slug(3), self.randrange(400)
        item = f'<li class="menu-item menu-item-type-post_type menu-item-{number}">'
        link = f'<a href="https://www.example.com/category/{slug}/" class="nav-link">{say(2)}</a>'
        kinds = [
            (30, f"\t\t\t{item}{link}</li>\n"),
            (
                20,
                f'    <div class="container {name}">\n      <div class="row">\n    </div></div>\n',
            ),
            (9, f"<p>{say(25)}. {say(9)}, <strong>{say(2)}</strong> {say(20)}.</p>\n"),
            (3, f"<p>{say(12)}&#8217;{say(6)}&nbsp;&#8211; {say(14)} &amp; {number}%</p>\n"),
            (6, f'<tr><td class="cell">{number}</td><td><span>{number * 7}</span></td></tr>\n'),
            (8, f'<img src="/wp-content/uploads/{slug}.jpg" alt="{say(3)}" loading="lazy" />\n'),
            (1, f'<a href="/share?u=https%3A%2F%2Fexample.com%2F{quote(say(2))}">{number}</a>\n'),
        ]
        return self.choices([text for _, text in kinds], [share for share, _ in kinds])[0]

    def statement(self) -> str:
        a, b = self.choices("abcdefnrt", k=2)
        short, long = (self.name(count).title().replace("-", "") for count in (2, 4))
        return self.choice(
            [
                f"function get{short}({a},{b}){{return {a}<{b}?{a}[1]:{b}&&{b}.length%3}}",
                f'var {a}=document.getElementsByClassName("{self.name(2)}")[0];',
                f'window.addEventListener("load",function(){{{a}.on{long}=!1}});',
                f'{{"id":{self.randrange(10**6)},"url":"https:\\/\\/example.com\\/{self.slug(2)}"}},',
                f"for(var {a}=0;{a}<{b}.length;{a}++)if(void 0!=={b}[{a}])break;",
            ]
        )

    def rule(self) -> str:
        return f".{self.name(2)}{{color:#{self.hex(3)};width:100%;margin:{self.randrange(40)}px}}"

    def asset(self) -> str:
        return self.choice(
            [
                f'<script src="/js/app.{self.hex(16)}.js" integrity="sha384-{self.base64(48)}">'
                "</script>\n",
                f'<link rel="stylesheet" href="/static/style.css?ver={self.hex(10)}" />\n',
                f'<img src="https://cdn.example.com/avatar/{self.hex(16)}?s=48&#038;d=mm" />\n',
                f'<input type="hidden" name="token" value="{self.base64(32)}" />\n',
                f'<div data-id="{uuid.UUID(bytes=self.randbytes(16))}" data-h="{self.hex(20)}">\n',
            ]
        )

    def address(self) -> str:
        if self.random() < 0.6:
            return base58check(self.choice([b"\0", b"\5"]) + self.randbytes(20))
        symbols = [0, *(self.randrange(32) for _ in range(32))]
        residue = bech32_residue(symbols + [0] * 6) ^ 1
        symbols += [residue >> shift & 31 for shift in range(25, -5, -5)]
        return "bc1" + "".join(BECH32[symbol] for symbol in symbols)

    def mention(self) -> tuple[str, str, str]:
        """An address, its method, and the markup."""
        address, method = self.address(), self.choices(["text", "link", "qr"], [6, 3, 1])[0]
        if method == "qr":
            image = segno.make(f"bitcoin:{address}").png_data_uri(scale=4)
            return address, method, f'<img src="{image}">'
        link = f'<a href="bitcoin:{address}?amount=0.01">BTC</a>'
        return address, method, link if method == "link" else f"<p>BTC: {address}.</p>"

    def page(self, extra: str) -> tuple[bytes, str]:
        writing = self.choices(range(len(WRITINGS)), [each[0] for each in WRITINGS])[0]
        size, charset = min(self.lognormvariate(0, 0.9), 12), WRITINGS[writing][3]

        def some(pool: list[str], count: int) -> list[str]:
            return self.choices(pool, k=int(count * size * self.uniform(0.2, 1.8)) + 1)

        body = some(self.markup[writing], 260)
        body += [self.asset() for _ in range(int(25 * size))]
        body += [f"<script>{''.join(some(self.statements, 70))}</script>\n" for _ in range(4)]
        rare: list[tuple[float, Callable[[], str]]] = [
            (0.15, lambda: f'<img src="{PIXEL}" class="lazy">' * self.randint(1, 12)),
            (0.06, lambda: "".join(f'<img src="{i}">' for i in self.choices(self.icons, k=2))),
            (0.01, lambda: f'<img src="{self.choice(self.logos)}">'),
            (0.02, lambda: f"<style>src:url(data:font/woff2;base64,{self.base64(15000)})</style>"),
            (0.05, lambda: f'<input name="__VIEWSTATE" value="{self.base64(4000)}">'),
            (0.01, lambda: f"<p>{base58check(bytes([48]) + self.randbytes(20))}</p>"),
            (0.01, lambda: f"<p>{self.address()[:-1]}</p>"),
        ]
        body += [make() for share, make in rare if self.random() < share]
        self.shuffle(body)
        head = f'<meta charset="{charset}"><title>{self.say[writing](6)}</title>'
        head += f"<style>{''.join(some(self.rules, 120))}</style>"
        html = f"<!DOCTYPE html>\n<html><head>{head}</head>\n<body>{''.join(body)}{extra}</body>"
        return html.encode(charset, "xmlcharrefreplace"), charset

    def record(self, kind: str, url: str, content_type: str, block: bytes) -> bytes:
        digest = base64.b32encode(self.randbytes(20)).decode()
        header = (
            f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Date: 2024-05-18T01:58:10Z\r\n"
            f"WARC-Record-ID: <urn:uuid:{uuid.UUID(bytes=self.randbytes(16))}>\r\n"
            f"Content-Length: {len(block)}\r\nContent-Type: {content_type}\r\n"
            f"WARC-IP-Address: 192.0.2.{self.randrange(256)}\r\nWARC-Target-URI: {url}\r\n"
            f"WARC-Payload-Digest: sha1:{digest}\r\nWARC-Block-Digest: sha1:{digest[::-1]}\r\n\r\n"
        )
        return header.encode() + block + b"\r\n\r\n"

    def capture(self, url: str, extra: str) -> tuple[list[bytes], int]:
        """A page's records, and its size."""
        page, charset = self.page(extra)
        request = f"GET {url} HTTP/1.1\r\nUser-Agent: bench\r\nAccept-Encoding: br,gzip\r\n\r\n"
        response = (
            f"HTTP/1.1 200 OK\r\nDate: Sat, 18 May 2024 01:58:10 GMT\r\nServer: nginx\r\n"
            f"Content-Type: text/html; charset={charset}\r\nVary: Accept-Encoding\r\n"
            f"Set-Cookie: id={self.hex(16)}; Path=/\r\nETag: {self.hex(12)}\r\n"
            f"Cache-Control: no-cache\r\nX-Crawler-Content-Encoding: gzip\r\n"
            f"X-Crawler-Transfer-Encoding: chunked\r\nContent-Length: {len(page)}\r\n\r\n"
        )
        blocks = [
            ("request", "application/http; msgtype=request", request.encode()),
            ("response", "application/http; msgtype=response", response.encode() + page),
            ("metadata", "application/warc-fields", b"fetchTimeMs: %d\r\n" % self.randrange(999)),
        ]
        return [self.record(kind, url, media, block) for kind, media, block in blocks], len(page)


def write_file(path: Path, seed: int, size: int) -> dict:
    web, hits, totals = Web(seed), [], {"pages": 0, "page_bytes": 0, "bytes": 0}
    with path.open("wb") as file:
        while file.tell() < size:
            url = f"https://{web.slug(2)}.{web.choice(['com', 'org', 'de', 'ru'])}/{web.hex(6)}"
            count = web.randint(1, 3) if web.randrange(PAGES_TO_A_HIT) == 0 else 0
            mentions = [web.mention() for _ in range(count)]
            hits += [[address, url, method] for address, method, _ in mentions]
            records, page_bytes = web.capture(url, "".join(markup for *_, markup in mentions))
            file.writelines(gzip.compress(record, 6, mtime=0) for record in records)
            totals["pages"] += 1
            totals["page_bytes"] += page_bytes
            totals["bytes"] += sum(map(len, records))
    return {"hits": hits, **totals}


def generate(directory: Path, size: int) -> None:
    """Writes `size` bytes of files, and last `expected.json`."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"{number:05}.warc.gz" for number in range(FILES)]
    with ProcessPoolExecutor() as pool:
        first, *rest = pool.map(write_file, paths, range(FILES), [size // FILES] * FILES)
    expected = {key: sum((each[key] for each in rest), first[key]) for key in first}
    (directory / "expected.json").write_text(json.dumps(expected))
