"""Opens witness-verify.html from disk in Chromium, as an assessor would: page.py CHROMIUM PAGE ARCHIVE."""

import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const bytes of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def check(page: Page, evidence: str, key: str, status: str) -> None:
    page.set_input_files("#key", [])
    expect(page.locator("#result")).to_be_hidden()
    page.set_input_files("#evidence", evidence)
    page.set_input_files("#key", key)
    expect(page.get_by_role("status")).to_contain_text(status)


def main(chromium: str, file: str, archive: str) -> None:
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        requests: list[str] = []
        errors: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: errors.append(message.text))
        address = Path(file).as_uri()
        page.goto(address)

        page.evaluate(DROP, [list(Path(name).read_bytes()) for name in ("key.pub", archive)])
        expect(page.get_by_role("status")).to_contain_text("OK")
        assert "it records a failed test" in page.inner_text("#status")
        assert page.locator("#figures td").all_inner_texts()[-1] == "66.6% (2/3)"
        assert "the folder is no git checkout" in page.inner_text("#heading")
        assert "2/3 at source level" in page.inner_text("#scope")
        assert "<img src=x>" in page.inner_text("#text")
        assert page.locator("img").count() == 0
        assert "--replay" in page.inner_text("#elsewhere")

        check(page, "format1.tar.gz", "sample.pem", "OK")
        for evidence, key, cause in [
            ("changed.tar.gz", "key.pub", "gate/source.wasm"),
            ("forged.tar.gz", "sample.pem", "decision 0"),
            (archive, "other.pub", "the signature does not match"),
            ("gate.c", "key.pub", "not a DSSE envelope"),
        ]:
            check(page, evidence, key, "FAILED")
            assert cause in page.inner_text("#checks"), page.inner_text("#checks")
            expect(page.locator("#recomputed")).to_be_hidden()
        check(page, archive, "gate.c", "NOT CHECKED: cannot use the key")
        assert (requests, errors) == ([address], []), (requests, errors)


if __name__ == "__main__":
    main(*sys.argv[1:])
