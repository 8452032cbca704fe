"""Opens witness-verify.html in Chromium as an assessor would, from disk and served.

Usage: page.py CHROMIUM PDFTOTEXT PAGE ARCHIVE, in the folder that verifier.rs prepares.
"""

import gzip
import hashlib
import os
import re
import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from paper import printed
from playwright.sync_api import Page, expect, sync_playwright

CHROMIUM, PDFTOTEXT, FILE, ARCHIVE = sys.argv[1:]
PASSED = "passed/compliance-evidence.tar.gz"
expect.set_options(timeout=300_000)


def check(page: Page, evidence: str, key: str, status: str) -> None:
    page.set_input_files("#key", [])
    expect(page.locator("#result")).to_be_hidden()
    page.set_input_files("#evidence", evidence)
    page.set_input_files("#key", key)
    expect(page.get_by_role("status")).to_contain_text(status)


def is_green(page: Page) -> bool:
    return page.get_by_role("status").get_attribute("class") == "passed"


def drop(page: Page, *paths: str) -> None:
    """As the system does it, with files and folders of the disk."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [os.path.abspath(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 50, "data": data})


def choose(page: Page, path: str) -> None:
    with page.expect_file_chooser() as chooser:
        page.click("#evidence")
    chooser.value.set_files(path)


def it_shows_what_the_evidence_says(page: Page) -> None:
    drop(page, "key.pub", ARCHIVE)
    expect(page.get_by_role("status")).to_contain_text("OK")
    assert "it records a failed test" in page.inner_text("#status") and not is_green(page)
    assert page.locator("#figures tr").first.locator("td").all_inner_texts()[-1] == "66.6% (2/3)"
    assert "the folder is no git checkout" in page.inner_text("#heading")
    assert "2/3 at source level" in page.inner_text("#scope")
    assert "<img src=x>" in page.inner_text("#text")
    assert page.locator("img").count() == 0
    assert "--replay" in page.inner_text("#elsewhere")


def the_table_has_the_gate_on_requirements_and_prints_whole(page: Page) -> None:
    check(page, ARCHIVE, "key.pub", "OK")
    expect(page.locator("#figures tr").last).to_contain_text("All requirementsNOT MET")
    text = " ".join(printed(page, PDFTOTEXT))
    assert "Condition MC/DC" in text and "66.6% (2/3)" in text and "compliance-evidence.tar.gz, sha256:" in text, text


def an_earlier_release_is_named_with_its_false_proofs(page: Page) -> None:
    check(page, "earlier.tar.gz", "earlier.pem", "OK")
    assert "witness 1.0 measured it, and that release is known to give false proofs" in page.inner_text("#status")
    expect(page.locator("#problems")).to_contain_text(re.compile("credit of its mock.*--replay", re.DOTALL))
    assert not is_green(page) and "Rely on" not in page.inner_text("main")


def an_archive_that_changed_on_disk_is_checked_again(page: Page) -> None:
    shutil.copy(PASSED, "chosen.tar.gz")
    page.set_input_files("#key", "key.pub")
    choose(page, "chosen.tar.gz")
    expect(page.get_by_role("status")).to_contain_text("OK")
    assert is_green(page)
    facts = page.inner_text("#heading")
    assert hashlib.sha256(Path(PASSED).read_bytes()).hexdigest() in facts
    assert re.search(r"Made by\s+witness \d", facts) and re.search(r"Measured at\s+\d{4}-", facts), facts
    shutil.copy("changed.tar.gz", "chosen.tar.gz")
    expect(page.get_by_role("status")).to_contain_text("chosen.tar.gz has changed on disk")
    expect(page.locator("#result")).to_be_hidden()
    choose(page, "chosen.tar.gz")
    expect(page.get_by_role("status")).to_contain_text("FAILED")


def an_envelope_says_that_it_has_no_gate(page: Page) -> None:
    check(page, "gated/compliance/verdict-evidence/gate/signed.dsse.json", "key.pub", "OK")
    assert "an envelope does not say whether a gate was met" in page.inner_text("#status") and not is_green(page)
    expect(page.locator("#figures")).to_contain_text("not in an envelope")


def a_wrong_file_gets_its_real_cause(page: Page) -> None:
    with zipfile.ZipFile("artifact.zip", "w") as zipped:
        zipped.write(ARCHIVE)
    Path("plain.tar").write_bytes(gzip.decompress(Path(ARCHIVE).read_bytes()))
    for evidence, key, cause in [
        ("changed.tar.gz", "key.pub", "gate/source.wasm"),
        ("forged.tar.gz", "sample.pem", "decision 0"),
        (ARCHIVE, "other.pub", "the signature does not match"),
        ("gate.c", "key.pub", "not a DSSE envelope"),
        ("artifact.zip", "key.pub", "it is a zip file"),
        ("plain.tar", "key.pub", "it is a tar file that is not compressed"),
        ("sample.pem", "key.pub", "it looks like a key"),
    ]:
        check(page, evidence, key, "FAILED")
        assert cause in page.inner_text("#checks"), page.inner_text("#checks")
        expect(page.locator("#recomputed")).to_be_hidden()
    check(page, ARCHIVE, "gate.c", "NOT CHECKED: cannot use the key")
    assert Path("plain.tar").stat().st_size > 2**16
    for archive in (ARCHIVE, "plain.tar"):
        check(page, "key.pub", archive, "the key and the evidence may be swapped")


def a_folder_or_two_archives_are_refused(page: Page) -> None:
    check(page, PASSED, "key.pub", "OK")
    drop(page, "passed")
    expect(page.get_by_role("status")).to_contain_text("NOT CHECKED: passed is a folder")
    drop(page, "changed.tar.gz", PASSED)
    expect(page.get_by_role("status")).to_contain_text("changed.tar.gz and compliance-evidence.tar.gz were dropped")
    expect(page.locator("#result")).to_be_hidden()


def after_back_what_is_chosen_is_checked(page: Page) -> None:
    check(page, PASSED, "key.pub", "OK")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#evidence")).to_have_value(re.compile("compliance-evidence"))
    expect(page.get_by_role("status")).to_contain_text("OK")


CHECKS = [
    it_shows_what_the_evidence_says,
    the_table_has_the_gate_on_requirements_and_prints_whole,
    an_earlier_release_is_named_with_its_false_proofs,
    an_archive_that_changed_on_disk_is_checked_again,
    an_envelope_says_that_it_has_no_gate,
    a_wrong_file_gets_its_real_cause,
    a_folder_or_two_archives_are_refused,
    after_back_what_is_chosen_is_checked,
]

server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path(FILE).parent))
threading.Thread(target=server.serve_forever, daemon=True).start()
addresses = [Path(FILE).as_uri(), f"http://127.0.0.1:{server.server_port}/{Path(FILE).name}"]
with sync_playwright() as playwright:
    context = playwright.chromium.launch(executable_path=CHROMIUM).new_context()
    requests: set[str] = set()
    errors: list[str] = []
    context.on("request", lambda request: requests.add(request.url))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    context.on("console", lambda message: errors.append(message.text))
    for address in addresses:
        for each in CHECKS:
            print(each.__name__, address, flush=True)
            with context.new_page() as opened:
                opened.goto(address)
                each(opened)
    assert (requests, errors) == (set(addresses), []), (requests, errors)
print("all checks passed")
