"""One text that holds both the plain program and its logging twin.

Control characters set apart what only one of them has, and mark places whose line must be known.
"""

import re
from collections.abc import Iterable

TWIN_ONLY = re.compile("\x01[^\x02]*\x02")
PLAIN_ONLY = re.compile("\x03[^\x04]*\x04")
MARK = re.compile("\x05([0-9]+)\x06")
BRACKETS = dict.fromkeys(range(1, 5))


def twin_only(text: str) -> str:
    return f"\x01{text}\x02"


def either(plain: str, twin: str) -> str:
    return f"\x03{plain}\x04{twin_only(twin)}"


def mark(number: int) -> str:
    return f"\x05{number}\x06"


def indent(lines: Iterable[str]) -> list[str]:
    return ["    " + line.replace("\n", "\n    ") for line in lines]


def marked_plain(text: str) -> str:
    return TWIN_ONLY.sub("", text).translate(BRACKETS)


def as_plain(text: str) -> str:
    return MARK.sub("", marked_plain(text))


def as_twin(text: str) -> str:
    return MARK.sub("", PLAIN_ONLY.sub("", text)).translate(BRACKETS)
