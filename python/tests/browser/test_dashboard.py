"""The dashboard's pages, on a chain whose figures are known."""

import re
from datetime import datetime, timedelta
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from dashboard_parts import (
    BALANCES,
    BLOCKS,
    FORMULA,
    MARKUP,
    MINER,
    PAYER,
    REVERSING,
    UNBROKEN,
    Dashboard,
    download,
    figure,
    forgive,
    script,
    write_chain,
    write_prices,
)
from playwright.sync_api import expect

NETWORK = ["--network", "namecoin-regtest"]


@pytest.fixture(scope="module")
def site(command, tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    blocks, prices = write_chain(home / "blocks"), write_prices(home / "prices")
    with Dashboard(home, command, blocks, *NETWORK, "--prices", prices) as dashboard:
        yield dashboard


@pytest.fixture(scope="module")
def hostile_txid(site):
    return site.api("block/2/transactions")["rows"][1]["txid"]


def address_of(site, owner):
    return site.api(f"address/script:{script(owner).hex()}")["address"]


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def title(page):
    return page.get_by_role("heading", level=1)


def region(page, name):
    return page.get_by_role("region", name=name)


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def after(page, action):
    """Does something that changes the view, and gives the range in the new view's URL."""
    before = page.url
    action()
    expect(page).not_to_have_url(before)
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    query = parse_qs(urlsplit(page.url).query)
    return [datetime.fromisoformat(query[end][0]) for end in ("from", "to") if end in query]


def drag(page, selector, start, end):
    box = page.locator(selector).bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], y, steps=2)
    page.mouse.up()


def day(number):
    """A time so many days into the chain, give or take a few pixels."""
    start = datetime.fromisoformat("2021-01-01T00:00Z")
    return pytest.approx(start + timedelta(days=number), abs=timedelta(hours=12))


def test_the_sample_chain_fills_the_overview(page, command, testdata, totals, tmp_path):
    with Dashboard(tmp_path, command, testdata, "--prices", testdata / "prices") as sample:
        page.goto(sample.url)
        expect(figure(page, "Height")).to_have_text(str(totals["tip_height"]))
        expect(figure(page, "Funded addresses")).to_have_text(str(totals["funded_scripts"]))
        expect(figure(page, "Unspent coins")).to_have_text("12,462.50000000 BTC")
        expect(page.locator(".thumbnail canvas")).to_have_count(6)
        page.get_by_role("link", name="Fees by").click()
        expect(figure(page, "Total")).to_have_text(f"0.{totals['fees']:08} BTC")


def test_dragging_zooms_and_the_resolution_follows(page, site):
    page.goto(f"{site.url}/history/blocks")
    expect(region(page, "Blocks by day")).to_be_visible()
    expect(figure(page, "Total")).to_have_text(str(BLOCKS))
    expect(page.get_by_text("Partial day")).to_be_visible()

    assert after(page, lambda: drag(page, ".surface >> nth=0", 0.2, 0.5)) == [day(20), day(50)]
    expect(region(page, "Blocks by hour")).to_be_visible()
    expect(page.get_by_text("Partial")).to_have_count(0)
    assert after(page, lambda: drag(page, ".surface >> nth=0", 0.6, 0.5)) == [day(35), day(38)]
    expect(region(page, "Blocks by minute")).to_be_visible()
    assert 11 <= len(download(page, "this chart")) <= 13

    page.go_back()
    expect(region(page, "Blocks by hour")).to_be_visible()
    page.go_forward()
    page.reload()
    expect(region(page, "Blocks by minute")).to_be_visible()


def test_the_strip_and_the_buttons_choose_a_range(page, site):
    page.goto(f"{site.url}/history/blocks?from=2021-01-11&to=2021-01-31")
    expect(figure(page, "Total")).to_have_text("80")
    assert after(page, lambda: drag(page, ".strip", 0.2, 0.4)) == [day(30), day(50)]
    assert after(page, lambda: drag(page, ".strip", 0.505, 0.7)) == [day(30), day(70)]
    assert after(page, link(page, "1w").click) == [day(63), day(70)]
    expect(figure(page, "Total")).to_have_text("28")
    assert after(page, link(page, "New coins").click) == [day(63), day(70)]
    expect(figure(page, "Total")).to_have_text("28.00000000 NMC")
    expect(link(page, "1y")).to_be_disabled()
    assert after(page, link(page, "All").click) == []


def test_the_old_chart_stays_while_the_next_loads(page, site):
    page.goto(f"{site.url}/history/blocks")
    expect(figure(page, "Total")).to_have_text(str(BLOCKS))
    held = []
    page.route("**/api/series/fees*", lambda route: held.append(route))
    with page.expect_request("**/api/series/fees*"):
        link(page, "Fees").click()
    expect(page.locator("main")).to_have_attribute("aria-busy", "true")
    expect(region(page, "Blocks by day")).to_be_visible()
    link(page, "Volume").click()
    expect(figure(page, "Total")).to_have_text("4.00000000 NMC")
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    assert held


def test_a_chart_works_by_keyboard(page, site):
    page.goto(f"{site.url}/history/transactions")
    chart, press = page.get_by_role("application"), page.keyboard.press
    expect(chart.locator("canvas")).to_be_visible()
    chart.press("Home")
    expect(chart.get_by_role("status")).to_have_text("2021-01-01 UTC5")
    press("ArrowRight")
    expect(chart.get_by_role("status")).to_have_text("2021-01-02 UTC4")
    press("End")
    expect(chart.get_by_role("status")).to_have_text("2021-04-10 UTC4 (partial)")
    assert after(page, lambda: press("+")) == [day(50), day(100)]
    assert after(page, lambda: press("Shift+ArrowLeft")) == [day(37.5), day(87.5)]
    press("Tab")
    expect(page.get_by_role("slider", name="Start")).to_be_focused()
    assert after(page, lambda: press("ArrowRight")) == [day(42.5), day(87.5)]
    expect(page.get_by_role("slider", name="Start")).to_be_focused()


def test_prices_are_shown_alone_or_as_percent_change(page, site):
    page.goto(f"{site.url}/history/prices")
    chart = page.get_by_role("application")
    expect(chart.locator("canvas")).to_be_visible()
    surface = chart.locator(".surface")
    surface.hover(position={"x": surface.bounding_box()["width"] - 2, "y": 50})
    expect(chart.get_by_role("status")).to_contain_text("200.00 USD +100%")
    expect(chart.get_by_role("status")).to_contain_text("40.00 EUR \N{MINUS SIGN}50%")
    link(page, "EUR").hover()
    expect(chart.get_by_role("status")).to_be_empty()
    link(page, "EUR").click()
    expect(region(page, "Price by day, in EUR")).to_be_visible()
    assert [row["currency"] for row in download(page, "this chart")] == ["EUR"] * 100


def test_buckets_drill_down_to_addresses_and_back(page, site):
    page.goto(f"{site.url}/wallets")
    counts, rows = page.locator(".histogram b"), page.locator("tbody tr")
    expect(counts).to_have_text(["32", "5", "1", "1"])
    expect(rows.first).to_contain_text("90,071,992.54740993")
    ones, fives = (page.locator(".bar").nth(n).bounding_box()["width"] for n in (2, 1))
    assert (page.locator(".bar").first.bounding_box()["width"] - ones) / (
        fives - ones
    ) == pytest.approx(2.153, abs=0.05), "log 32 over log 5"

    for lower, inside in [
        ("1,000", ["4", "1"]),
        ("1,200", ["3", "1"]),
        ("1,230", ["2", "1"]),
    ]:
        page.get_by_role("link", name=re.compile(f"^{lower}.*:")).click()
        expect(counts).to_have_text(inside)
    page.get_by_role("link", name=re.compile("^1,234.*: 2$")).press("Enter")
    expect(rows).to_contain_text(["1,234.56000000", "1,234.00000000"])
    assert [int(row["balance"]) for row in download(page, "these balances")] == BALANCES[3:5]
    assert [row["script_count"] for row in download(page, "these counts")] == ["2", "1"]

    page.go_back()
    expect(rows).to_have_count(3)
    link(page, "All").click()
    expect(counts).to_have_count(4)


def test_a_range_of_balances_is_counted_timed_and_paged(page, site):
    page.goto(f"{site.url}/wallets")
    for least, below, count in [
        ("1000", "2000", 5),
        ("1234.56", "1999.99999999", 3),
        ("", "1", 30),
    ]:
        page.get_by_label("From (NMC)").fill(least)
        page.get_by_label("Below (NMC)").fill(below)
        page.keyboard.press("Enter")
        expect(
            page.get_by_text(re.compile(rf"^{count} addresses, found in \d+ ms$"))
        ).to_be_visible()
    link(page, "Next").click()
    expect(page.locator("tbody tr")).to_contain_text([f"0.2500000{n}" for n in (4, 3, 2, 1, 0)])


def test_one_box_finds_blocks_transactions_and_addresses(page, site, hostile_txid):
    page.goto(site.url)
    expect(title(page)).to_have_text("Overview")
    page.keyboard.press("/")
    page.keyboard.type(" 2 \n")
    expect(title(page)).to_have_text(f"Block 2 {BLOCKS - 2} confirmations")
    expect(figure(page, "Time")).to_have_text("2021-01-01 12:00:00 UTC")
    link(page, "Next block").click()
    expect(title(page)).to_contain_text("Block 3 ")

    search(page, site.api("block/0")["block_hash"])
    expect(title(page)).to_contain_text("Block 0 ")
    expect(link(page, "Previous block")).to_be_disabled()
    search(page, hostile_txid.upper())
    expect(figure(page, "Fee")).to_have_text("1.00000000 NMC")
    expect(region(page, "Inputs")).to_contain_text(address_of(site, PAYER) + "5.00000000")
    search(page, address_of(site, PAYER))
    expect(figure(page, "Sent")).to_have_text("5.00000000 NMC")
    page.go_back()
    expect(page).to_have_url(f"{site.url}/transaction/{hostile_txid}")
    search(page, str(BLOCKS))
    expect(page.get_by_role("heading", name="Nothing found")).to_be_visible()


def test_a_page_that_arrives_does_not_interrupt_a_search(page, site):
    page.goto(f"{site.url}/block/2")
    held = []
    page.route("**/api/block/3*", lambda route: held.append(route))
    with page.expect_request("**/api/block/3*"):
        link(page, "Next block").click()
    page.get_by_role("searchbox").fill("1")
    held.pop().continue_()
    expect(title(page)).to_contain_text("Block 3 ")
    page.keyboard.type("7\n")
    expect(title(page)).to_contain_text("Block 17 ")
    expect(page.get_by_role("searchbox")).to_be_empty()


def test_an_address_has_counterparties_and_a_paged_history(page, site):
    page.goto(f"{site.url}/address/{address_of(site, PAYER)}")
    expect(page.get_by_role("list", name="Received from")).to_contain_text("Newly mined coins5.00")
    miner = address_of(site, MINER)
    expect(page.get_by_role("list", name="Paid to")).to_contain_text(miner + "3.00000000 NMC")
    assert [row["direction"] for row in download(page, "the counterparties")] == [
        "from",
        "to",
        "to",
    ]

    link(page, miner).click()
    expect(figure(page, "Balance")).to_have_text("401.00000000 NMC")
    heights = region(page, "History").locator("td:first-child")
    expect(heights.first).to_have_text("399")
    link(page, "Next").press("Enter")
    expect(heights.first).to_have_text("374")
    page.keyboard.press("Enter")
    expect(heights.first).to_have_text("349")
    link(page, "Last").click()
    expect(heights.last).to_have_text("2")
    assert sum(int(row["received"]) for row in download(page, "the history")) == 401 * 10**8


def test_hostile_text_stays_text(page, site, hostile_txid):
    def assert_inert():
        expect(page.locator("main :is(img, script)")).to_have_count(0)
        assert not re.search("[\u202e\u200b\x1b]", page.locator("main").text_content())

    page.goto(f"{site.url}/block/2")
    expect(figure(page, "Coinbase text")).to_contain_text(MARKUP + "202E")
    assert_inert()
    search(page, MARKUP + REVERSING)
    expect(page.locator(".lead")).to_contain_text(MARKUP)
    assert_inert()

    search(page, hostile_txid)
    expect(link(page, address_of(site, 2))).to_be_visible()
    expect(figure(page, "Name")).to_have_text("d/" + MARKUP)
    expect(figure(page, "Value")).to_contain_text(FORMULA.replace("\n", "0A"))
    texts = [FORMULA.replace("\n", "0A"), "pay202Egpj.exe1B[2J200B", MARKUP + UNBROKEN]
    expect(page.locator("dt:text-is('Text') + dd")).to_have_text(texts)
    assert_inert()

    rows = download(page, "the outputs")
    assert len(rows) == 5
    assert rows[1]["name"] == "d/" + MARKUP
    assert rows[1]["name_value"].startswith("'" + FORMULA)
    assert rows[2]["text"] == "'" + FORMULA
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_the_api_page_lists_every_endpoint_and_can_call_one(page, site):
    page.goto(f"{site.url}/api-docs")
    paths = site.api("openapi.json")["paths"]
    expect(page.locator("summary code")).to_have_text([f"GET {path}" for path in paths])
    page.get_by_text("GET /api/balances").click()
    page.get_by_role("textbox", name="limit").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("pre")).to_contain_text(f'"balance": {BALANCES[0]},')


@pytest.mark.parametrize(
    ("path", "heading", "sentence", "status"),
    [
        ("/nowhere", "Page not found", "Nothing is at this address", 404),
        ("/block/400", "Not found", "400", 404),
        (f"/address/{quote(MARKUP, safe='')}", "not a valid request", "address", 400),
        ("/history/blocks?from=yesterday", "not a valid request", "from must be a time", None),
        ("/history/blocks?from=2030-01-01", "Nothing in that range", "2021-01-01 00:00", None),
        ("/wallets?from=1e3", "not a valid request", "eight decimals", None),
    ],
)
def test_a_wrong_url_gets_a_reason(page, site, complaints, path, heading, sentence, status):
    page.goto(site.url + path)
    expect(title(page)).to_contain_text(heading)
    expect(page.locator(".notice p")).to_contain_text(sentence)
    if status:
        forgive(complaints, f"status of {status}")


def test_missing_data_gets_a_sentence(page, command, complaints, tmp_path):
    pruned = write_chain(tmp_path / "blocks", first=2)
    with Dashboard(tmp_path, command, pruned, *NETWORK) as bare:
        page.goto(f"{bare.url}/history/fees")
        main = page.locator("main")
        expect(main).to_contain_text("rev*.dat")
        expect(figure(page, "Total")).to_have_text("unknown")
        for name, remedy in [("Prices", "--prices"), ("Live", "--rpc"), ("Wallets", "not prune")]:
            link(page, name).click()
            expect(main).to_contain_text(remedy)
        search(page, address_of(bare, MINER))
        expect(main).to_contain_text("No totals")
        expect(link(page, "Atlas")).to_have_count(0)
    link(page, "Overview").click()
    expect(title(page)).to_have_text("No answer from the server")
    # The browser asks for the icon in its own time, which could be after the next line.
    page.close()
    forgive(complaints, "net::ERR_CONNECTION")


def test_every_page_fits_a_phone_in_the_dark(page, site, hostile_txid):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    pages = ["/", "/history/volume", "/history/prices", "/wallets", "/live", "/api-docs"]
    pages += ["/block/2", f"/transaction/{hostile_txid}", f"/search?q={UNBROKEN}"]
    for path in [*pages, f"/address/{address_of(site, PAYER)}"]:
        page.goto(site.url + path)
        expect(title(page)).to_be_visible()
        page.evaluate("() => document.querySelectorAll('details').forEach((d) => (d.open = true))")
        widths = page.evaluate("() => [document.body.scrollWidth, document.body.clientWidth]")
        assert widths[0] == widths[1] <= 360, path
    expect(page.locator("html")).to_have_css("background-color", "rgb(18, 18, 20)")
