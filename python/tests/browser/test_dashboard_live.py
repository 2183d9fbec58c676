"""The live page, against a real node."""

import re

import pytest
from dashboard_parts import Dashboard, download, figure, forgive
from live_parts import COIN, satoshis, until
from playwright.sync_api import expect


@pytest.fixture
def site(command, running_node, tmp_path):
    running_node.mine()
    with Dashboard(
        tmp_path, command, running_node.home / "regtest", *running_node.flags
    ) as dashboard:
        yield dashboard


@pytest.fixture
def live(site, page):
    """The live page, connected. `site` comes first so that it outlasts the page."""
    page.goto(f"{site.url}/live")
    expect(page.locator(".connection")).to_have_text("Connected")
    return page


def coins(amount):
    return f"{amount // COIN:,}.{amount % COIN:08}"


def picture(chart):
    return chart.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def feed_row(page, txid):
    return page.get_by_role("group").filter(has_text=txid)


def test_a_payment_arrives_opens_and_is_mined(live, running_node):
    address = running_node.getnewaddress("", "bech32")
    txid = running_node.sendtoaddress(address, "1.23456789")
    volume = sum(
        satoshis(out["value"]) for out in running_node.getrawtransaction(txid, True)["vout"]
    )
    amounts = coins(volume) + coins(running_node.fee(txid))
    row = feed_row(live, txid)
    expect(row.locator("summary")).to_contain_text(amounts)
    statistics = live.get_by_role("region", name="Last ten minutes")
    expect(statistics).to_contain_text("1 transaction")
    expect(statistics.locator("tbody tr")).to_contain_text([amounts] * 4)
    assert [each["txid"] for each in download(live, "the last two minutes")] == [txid]

    chart = live.get_by_role("application", name="Transactions each second")
    chart.press("End")
    expect(chart.get_by_role("status")).to_contain_text("UTC")
    first = picture(chart)
    until(lambda: picture(chart) != first, lambda: "the chart does not scroll")

    row.locator("summary").press("Enter")
    expect(row.get_by_role("list", name="To")).to_contain_text(address + "+1.23456789")
    expect(row.locator(".loss")).to_contain_text(coins(volume + running_node.fee(txid)))
    live.set_viewport_size({"width": 360, "height": 740})
    assert live.evaluate("() => document.body.scrollWidth") <= 360
    row.get_by_role("link", name="Open the transaction").click()
    expect(live.get_by_role("heading", level=1)).to_have_text("Transaction In the mempool")

    live.get_by_role("link", name="Overview").click()
    expect(figure(live, "Height")).to_have_text(str(running_node.getblockcount()))
    running_node.mine()
    expect(figure(live, "Height")).to_have_text(str(running_node.getblockcount()))
    live.go_back()
    expect(live.get_by_role("heading", level=1)).to_have_text("Transaction 1 confirmation")


def test_the_feed_pauses_and_outlasts_the_server(live, site, running_node, complaints):
    live.get_by_role("button", name="Pause").click()
    held = running_node.pay()
    expect(live.get_by_text("1 transaction", exact=True)).to_be_visible()
    expect(feed_row(live, held)).to_have_count(0)
    live.get_by_role("button", name="Resume").click()
    expect(feed_row(live, held)).to_be_visible()

    site.kill()
    expect(live.locator(".connection")).to_have_text("Reconnecting")
    missed = running_node.pay()
    site.start()
    expect(live.locator(".connection")).to_have_text("Connected")
    expect(live.get_by_role("group")).to_have_text([re.compile(missed), re.compile(held)])
    forgive(complaints, "/api/events")
