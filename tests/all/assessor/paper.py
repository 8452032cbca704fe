"""Prints a page as a browser would, and reads the paper."""

import subprocess

from playwright.sync_api import Page


def printed(page: Page, pdftotext: str, name: str = "printed.pdf") -> list[str]:
    """The text of each sheet, on one line."""
    page.wait_for_load_state()
    page.pdf(path=name, prefer_css_page_size=True)
    text = subprocess.run([pdftotext, "-raw", name, "-"], capture_output=True, check=True, text=True).stdout
    return [" ".join(sheet.split()) for sheet in text.split("\f")[:-1]]
