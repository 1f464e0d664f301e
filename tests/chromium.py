"""A headless browser for local files. Where CI is set, a missing one is a failure."""

import os
import shutil

import pytest

NAMES = "chromium", "chromium-browser", "google-chrome"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module", name="browser")
def browser_fixture():
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        give_up("Chromium is not on the PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        give_up("Playwright is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()
