import os
import shutil

import pytest

from tests.conftest import lacking
from tests.viz.browser.lab import PATIENCE, Lab, serving
from tests.viz.conftest import _samples, run_of  # noqa: F401

SIZE = {"width": 1280, "height": 800}


def find_chromium():
    names = (os.environ.get("BROWSER_PATH", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)  # None: Playwright's own


def launch(playwright):
    """Chromium, or the stock Firefox that FIREFOX_PATH names, which is driven over WebDriver BiDi."""
    if firefox := os.environ.get("FIREFOX_PATH"):
        return playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
    return playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import Error, expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        try:
            launched = launch(playwright)
        except Error as error:
            lacking(
                "needs Chromium: `apt-get install chromium`, or `playwright install --with-deps chromium`, "
                f"or set BROWSER_PATH ({error.message.splitlines()[0]})"
            )
        yield launched
        launched.close()


def new_page(browser):
    page = browser.new_page(viewport=SIZE)
    page.set_default_timeout(PATIENCE * 1000)
    return page


@pytest.fixture
def page(browser):
    """A blank tab."""
    page = new_page(browser)
    yield page
    page.close()


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    """`lab.run(code)` runs a cell in JupyterLab, and returns the page."""
    folder = tmp_path_factory.mktemp("lab")
    with serving(folder) as address:
        page = new_page(browser)
        yield Lab(page, address, folder)
        page.close()


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.xdist_group("browser"))  # one worker, and so one JupyterLab
