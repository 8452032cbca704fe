"""Finds what the conditions of a reported decision stand for in a generated one.

A report may take `IN_RANGE(x) || force` as two conditions or as three, and may list the macro's body by itself. Each is
a reading: a run of neighbouring nodes that together make up one subtree.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from generate.conditions import substitute, written
from logic import Node
from markup import as_plain
from model import Decision, Site

# A constant may be reported by its name or, expanded, by its value.
CONSTANT = re.compile(r"\b(\d+|[A-Z][A-Z0-9_]*|true|false)\b(?![(:])")
IGNORED = re.compile(r"[\s()$\\]")


@dataclass(frozen=True)
class Reading:
    decision: Decision
    site: Site
    conditions: tuple[Node, ...]
    # The nodes whose value may be given as the outcome: the root, or what a macro or the like holds.
    outcomes: tuple[Node, ...]

    @property
    def is_whole(self) -> bool:
        return self.decision.root in self.outcomes


@cache
def normal(text: str) -> str:
    return IGNORED.sub("", CONSTANT.sub("#", as_plain(text)))


def readings(decision: Decision, site: Site, texts: Sequence[str]) -> Iterator[Reading]:
    wanted = [normal(text) for text in texts]

    def is_named(node: Node, text: str) -> bool:
        spellings = (written(node), *node.aliases)
        return any(s == "*" or text in (normal(s), normal(substitute(s, site.arguments))) for s in spellings)

    def runs(pending: tuple[Node, ...], chosen: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
        if not pending or len(chosen) == len(wanted):
            yield from [chosen] if not pending and len(chosen) == len(wanted) else []
            return
        if is_named(pending[0], wanted[len(chosen)]):
            yield from runs(pending[1:], (*chosen, pending[0]))
        if pending[0].children:
            yield from runs(pending[0].children + pending[1:], chosen)

    wrapped = {inner for node in decision.root.walk() if node.op == "wrap" for inner in node.children[0].walk()}
    tops: dict[tuple[Node, ...], list[Node]] = {}
    for top in decision.root.walk():
        for conditions in runs((top,), ()):
            tops.setdefault(conditions, []).append(top)
    for conditions, found in tops.items():
        outcomes = tuple(top for top in found if top is decision.root or top in wrapped)
        if outcomes:
            yield Reading(decision, site, conditions, outcomes)
