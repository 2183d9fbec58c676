"""The map that `blkdat atlas report` draws from the sample crawl, opened as a file."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def write_report(command, testdata, hits, out):
    words = ["atlas", "report", hits, "--chain", testdata, "--out", out]
    subprocess.run([*command, *words], check=True)
    return (out / "index.html").as_uri(), json.loads((out / "report.json").read_text())


@pytest.fixture(scope="module")
def sample(command, testdata, tmp_path_factory):
    crawl = testdata / "crawl" / "sample.warc"
    return write_report(command, testdata, crawl, tmp_path_factory.mktemp("atlas"))


@pytest.fixture
def report(page, sample):
    page.goto(sample[0])
    return sample[1]


def coins(text):
    return float(re.search(r"[\d,.]+", text)[0].replace(",", ""))


def test_the_map_shows_the_report_and_its_limits(page, report):
    expect(page.locator("header")).to_contain_text("A mention is not ownership")
    expect(page.locator("#source")).to_contain_text("regtest, height 400")
    expect(page.locator("#source")).to_contain_text("test coins")
    expect(page.locator("footer")).to_contain_text("1 page with more than 20 addresses")
    expect(page.locator("#ranking li")).to_have_count(len(report["countries"]))
    expect(page.locator("#land [data-code=SE]")).to_have_class("absent")
    for small in ("SG", "MT", "HK"):
        expect(page.locator(f"circle[data-code={small}]")).to_be_visible()

    for label, measure in [("Incoming", "received"), ("Outgoing", "sent"), ("Balance", "balance")]:
        page.get_by_label(label, exact=True).check()
        expect(page.locator("#legend h2")).to_have_text(f"{label}, tBTC")
        rows = sorted(report["countries"], key=lambda row: -row[measure])
        shown = [coins(text) for text in page.locator("#ranking b").all_inner_texts()]
        assert shown == pytest.approx([row[measure] / 1e8 for row in rows], rel=1e-3)
        richest = next(row["country"] for row in rows if row["country"])
        expect(page.locator(f"#land [data-code={richest}]")).to_have_class("shade-6")


def test_a_country_shows_its_addresses_and_pages(page, report):
    page.locator("#land [data-code=BR]").click()
    brazil = next(row for row in report["countries"] if row["country"] == "BR")
    expect(page.locator(".holdings code").first).to_have_text(brazil["balance_largest_address"])
    share = coins(page.locator("dd").last.inner_text())
    assert share == pytest.approx(100 * brazil["balance_largest_share"], abs=0.1)
    expect(page.locator(".mentions").first).to_contain_text("country from its locale")
    expect(page.locator("a.url").first).to_have_attribute("rel", "noopener noreferrer nofollow")
    page.reload()
    expect(page.locator("#panel h2")).to_have_text("Brazil: balance")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="New Zealand").click()
    expect(page.locator(".mentions")).to_contain_text("In a QR code")


def test_languages_and_flows(page, report):
    page.get_by_label("Languages").check()
    slices = sum(row["balance"] > 0 for row in report["languages"])
    expect(page.locator("#pie path")).to_have_count(slices)
    expect(page.locator("#map")).to_be_hidden()
    expect(page.locator("#ranking")).to_contain_text("Japanese")
    page.get_by_label("Flows").check()
    expect(page.locator(".flows li")).to_have_count(len(report["flows"]))
    ends = [{flow["from_country"], flow["to_country"]} for flow in report["flows"]]
    abroad = sum(len(pair - {None}) == 2 for pair in ends)
    assert abroad > 10
    expect(page.locator(".arc")).to_have_count(min(abroad, 40))


@pytest.mark.usefixtures("report")
def test_mouse_keyboard_and_fingers_move_the_map(page):
    def box():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page.locator("#land [data-code=BR]").bounding_box()

    start = box()
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 3
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y, steps=2)
    page.mouse.up()
    assert box()["x"] == pytest.approx(start["x"] + 50, abs=1)
    assert "of=" not in page.url
    page.mouse.wheel(0, -400)
    box()
    assert box()["width"] > 1.5 * start["width"]
    page.locator("#map").press("0")
    assert box() == pytest.approx(start)
    page.locator("#map").press("ArrowLeft")
    assert box()["x"] > start["x"] + 50

    touch = page.context.new_cdp_session(page)
    for kind, spread in [("touchStart", 30), ("touchMove", 60), ("touchEnd", None)]:
        points = [{"x": 800 + side * spread, "y": 400} for side in (-1, 1)] if spread else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert box()["width"] == pytest.approx(2 * start["width"], rel=0.05)


@pytest.mark.usefixtures("report")
def test_a_phone_has_room_for_everything(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Ireland").click()
    for part in ("header", "#controls", "#zoom", "#legend", "#panel", "#land [data-code=BR]"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("a.url")).to_contain_text("<script>alert(1)</script>")
    assert page.locator("#panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")


def test_crawled_text_stays_text(page, report, command, testdata, tmp_path):
    hit = {"address": report["world"]["balance_largest_address"], "country": "DE"}
    urls = ["javascript:alert(1)", f"data:text/html,{HOSTILE}", "HTTPS://blkdat-example.de/"]
    lines = [json.dumps({**hit, "url": url, "context": HOSTILE}) for url in urls]
    (tmp_path / "hits.jsonl").write_text("\n".join(lines))
    uri, _ = write_report(command, testdata, tmp_path / "hits.jsonl", tmp_path / "atlas")
    page.goto(f"{uri}#of=DE")
    expect(page.locator(".url")).to_have_text(sorted(urls))
    expect(page.locator("a.url")).to_have_text(urls[2:])
    expect(page.locator("blockquote")).to_have_text([HOSTILE] * 3)
    expect(page.locator("img")).to_have_count(0)


def test_a_report_without_hits_is_an_empty_map(page, command, testdata, tmp_path):
    (tmp_path / "hits.csv").write_text("address,url,country,language\n")
    uri, _ = write_report(command, testdata, tmp_path / "hits.csv", tmp_path / "atlas")
    for view in ("flows", "languages", "map"):
        page.goto(f"{uri}#view={view}")
        expect(page.locator("body")).to_have_attribute("data-view", view)
        expect(page.locator(".figure")).to_have_text("0 tBTC")
