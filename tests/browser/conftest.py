import pytest

from tests.harness import TOKEN, Site


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A running site that a module's tests share."""
    with Site(tmp_path_factory.mktemp("pages"), throttle=0) as site:
        yield site.start()
        assert "Traceback" not in site.log


@pytest.fixture
def open_page(browser, served):
    """Opens a browser profile of its own. A script's error, a breach of the pages' policy or a
    request to another host fails the test."""
    contexts = []
    faults = []

    def heard(message):
        # Refusals are replies with a 4xx, which the browser also reports.
        if message.type == "error" and "responded with a status of 4" not in message.text:
            faults.append(message.text)

    def asked(request):
        if not request.url.startswith((served.url, "data:", "file:")):
            faults.append(request.url)

    def open_page(path, instructor=False, **options):
        context = browser.new_context(base_url=served.url, **options)
        contexts.append(context)
        if instructor:
            assert context.request.post("/admin/login", form={"token": TOKEN}).ok
        page = context.new_page()
        page.on("console", heard)
        page.on("request", asked)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
