"""Boolean expressions, and masking MC/DC by its definition on the expression's tree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

# The value that settles an operator whatever its other operand is.
CONTROLLING = {"&&": False, "&": False, "||": True, "|": True}


@dataclass(eq=False)
class Node:
    """`op` is an operator, "leaf", or "wrap": a text, such as a macro's use, that stands for its one child."""

    op: str
    children: tuple[Node, ...] = ()
    text: str = ""
    # A leaf's text in the twin, with `@` for its event, where it is not a Boolean expression that can be wrapped.
    # In a wrapper's, `@` stands for its child.
    twin: str = ""
    # Other texts that a report may give it. `*` is any text.
    aliases: tuple[str, ...] = ()
    constant: bool = False
    calls: bool = False
    event: int = 0

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> list[Node]:
        return [node for node in self.walk() if node.op == "leaf"]


# The value of each node that one evaluation reached.
Values = dict[Node, bool]


def evaluate(root: Node, logged: Mapping[int, bool]) -> Values:
    """Raises KeyError if a leaf that the evaluation needs was not logged."""
    values: Values = {}

    def visit(node: Node) -> bool:
        value = logged[node.event] if node.op == "leaf" else visit(node.children[0])
        if node.op == "!":
            value = not value
        elif node.op == "^":
            value = value != visit(node.children[1])
        elif node.op in CONTROLLING:
            if value != CONTROLLING[node.op]:
                value = visit(node.children[1])
            elif node.op in ("&", "|"):
                visit(node.children[1])
        values[node] = value
        return value

    visit(root)
    return values


def decisive(node: Node, values: Values) -> Iterator[Node]:
    """The nodes whose value no evaluated operand masks on its way to the outcome."""
    yield node
    for child in node.children:
        others = (other for other in node.children if other is not child)
        if child in values and (node.op == "^" or all(values.get(other) != CONTROLLING[node.op] for other in others)):
            yield from decisive(child, values)


def proved(root: Node, evaluations: Iterable[Values]) -> set[Node]:
    """The nodes that were decisive both as true and as false."""
    seen = {(node, values[node]) for values in evaluations for node in decisive(root, values)}
    return {node for node, value in seen if value and (node, False) in seen}
