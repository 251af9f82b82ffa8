"""Fixtures that drive the Chromium on PATH with Playwright. tests/conftest.py makes them known to every test."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def launched():
    """A headless Chromium that can reach only loopback."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=[_ONLY_LOOPBACK], chromium_sandbox=False
        )
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def chromium():
    """One for each module, since Playwright's event loop would get in the way of other modules' `asyncio.run`."""
    if not chromium_path():
        pytest.skip("Chromium is not installed")
    with launched() as browser:
        yield browser


@pytest.fixture
def open_page(chromium):
    """Opens a file or an address in a new profile, whose options are those of Playwright's `new_context`.

    The test fails if a page throws an error or breaks its content policy.
    """
    contexts, errors = [], []

    def open_(address, **options):
        contexts.append(chromium.new_context(**{"viewport": WIDE, "timezone_id": "Asia/Tokyo"} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.goto(address.as_uri() if isinstance(address, Path) else address)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert errors == []
