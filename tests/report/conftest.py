import pytest
from playwright.sync_api import sync_playwright

from tests.support import program

# Chromium would otherwise call on its maker's servers when it starts.
QUIET = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        clipboard = ["clipboard-read", "clipboard-write"]
        yield chromium.new_context(offline=True, has_touch=True, permissions=clipboard)
        chromium.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report. The test fails if the page makes a request or logs anything."""
    page, file, trouble = browser.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: trouble.append(str(what)))

    def open_report(db, run, **options):
        db.report(run.name, output=file, replace=True, **options)
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []
