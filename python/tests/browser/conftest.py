"""Headless Chromium, and the command whose pages it opens."""

import os
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support import program

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-pings",
    "--no-proxy-server",
]
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`${event.violatedDirective} refused ${event.blockedURI}`))"""

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def command():
    """The first words of a `blkdat` command line: the wheel's, or BLKDAT_COMMAND."""
    binary = os.environ.get("BLKDAT_COMMAND")
    return [binary] if binary else [sys.executable, "-m", "blkdat"]


# Playwright keeps an event loop running in this thread, which must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def complaints():
    """What went wrong in `page`. A test that provokes a complaint checks it and removes it."""
    return []


@pytest.fixture
def page(browser, complaints):
    """A desktop page, far from UTC.

    The test fails on a console error, an uncaught exception, a violation of the content security
    policy, a dialog, or a request to another origin than that of the last `goto`.
    """
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, locale="en-US", timezone_id="Asia/Kathmandu"
    )
    context.add_init_script(REPORT_VIOLATIONS)
    page = context.new_page()
    origins, goto = [], page.goto

    def visit(url, **options):
        origins[:] = [urlsplit(url)[:2]]
        return goto(url, **options)

    def on_request(request):
        url = urlsplit(request.url)
        if url.scheme not in ("blob", "data") and url[:2] not in origins:
            complaints.append(f"request to {request.url}")

    def on_console(message):
        if message.type == "error":
            complaints.append(f"console: {message.text} ({message.location['url']})")

    def on_dialog(dialog):
        complaints.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    page.goto = visit
    page.on("request", on_request)
    page.on("console", on_console)
    page.on("dialog", on_dialog)
    page.on("pageerror", lambda error: complaints.append(f"exception: {error.stack or error}"))
    yield page
    context.close()
    assert complaints == []
