"""What a person does on a page."""

from playwright.sync_api import expect

from tests.harness import npy

expect.set_options(timeout=30_000)


def file(name, content):
    data = content if isinstance(content, bytes) else npy(content)
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def upload(page, name, content):
    page.get_by_label("Your prediction file").set_input_files(file(name, content))
    page.locator("#upload .primary").click()


def drop(page, name, values):
    carried = page.evaluate_handle(
        """([name, bytes]) => {
            const carried = new DataTransfer();
            carried.items.add(new File([new Uint8Array(bytes)], name));
            return carried;
        }""",
        [name, list(npy(values))],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": carried})


def saved(page, name):
    """The text of the file that a link saves."""
    with page.expect_download() as download:
        follow(page, name)
    return download.value.path().read_text("utf-8-sig")


def reads(page, text, within="main"):
    expect(page.locator(within)).to_contain_text(text, use_inner_text=True)


def lists(page, codenames):
    expect(page.locator(".board tbody tr:not([hidden]) bdi")).to_have_text(codenames)
