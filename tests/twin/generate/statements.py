"""The pieces that all three languages have."""

from collections.abc import Sequence
from dataclasses import replace

from logic import Node
from markup import either, indent, twin_only
from model import Site

from generate.conditions import Draft, bounded, condition, leaf, value
from generate.writer import ARGUMENTS, VALUES, Piece, Scope, Writer


def conditional(w: Writer, scope: Scope, test: str) -> list[str]:
    """An `if` on `test`, perhaps with `else if` and `else`. Any arm may be empty."""
    lines = [w.statement(scope, f"{w.head('if', test)} {{"), *w.block(scope)]
    while w.chance(0.15):
        lines += [f"}} else {w.head('if', condition(w, replace(scope, piece='else-if')))} {{", *w.block(scope)]
    if w.chance(0.3):
        lines += ["} else {", *w.block(scope)]
    return [*lines, "}"]


def sometimes(w: Writer, scope: Scope, text: str) -> list[str]:
    head = w.statement(scope, f"{w.head('if', condition(w, scope))} {{")
    return [head, *indent([w.statement(scope, text)]), "}"]


def if_(w: Writer, scope: Scope) -> list[str]:
    return conditional(w, scope, condition(w, scope))


def empty_if(w: Writer, scope: Scope) -> list[str]:
    head = w.statement(scope, f"{w.head('if', condition(w, scope))} {{")
    return [head, *(["} else {", *w.block(scope)] if w.chance(0.5) else []), "}"]


def one_line_if(w: Writer, scope: Scope) -> list[str]:
    head = w.statement(scope, w.head("if", condition(w, scope)))
    body = w.inline(scope, w.rng.choice([w.jump, w.change])(scope) + ";")
    return [f"{head} {{ {body} }}" if w.rust else f"{head} {body}"]


def choice(w: Writer, scope: Scope) -> list[str]:
    yes, no = w.rng.choice([("1", "0"), ("0", "1"), ("4", "9"), ("LOW", "HIGH"), w.rng.sample(scope.variables, 2)])
    test = condition(w, scope)
    chosen = f"if {test} {{ {yes} }} else {{ {no} }}" if w.rust else f"({test}) ? {yes} : {no}"
    return [w.statement(scope, f"{scope.out} += {chosen};", expands=w.rust)]


def stored(w: Writer, scope: Scope) -> list[str]:
    """A Boolean variable, and a decision that may test it."""
    name = w.name("ready")
    lone = w.rng.choice(["{} == 0", "{} != 3", "!odd({})"]).format(w.rng.choice(scope.variables))
    first = w.statement(scope, w.declare(name, value(w, scope) if w.chance(0.7) else lone, "bool"))
    return [first, *if_(w, replace(scope, local=(name,)))]


def argument(w: Writer, scope: Scope) -> list[str]:
    return [w.statement(scope, f"{scope.out} += weigh({value(w, scope)});")]


def while_(w: Writer, scope: Scope) -> list[str]:
    counter = w.name("turn")
    first = w.statement(scope, w.declare(counter, "0"))
    head = w.statement(scope, f"{w.head('while', bounded(w, scope, f'{counter} < {scope.variables[0]}'))} {{")
    return [first, head, *indent([w.statement(scope, f"{counter} += 2;")]), *w.block(replace(scope, in_loop=True)), "}"]


def endless(w: Writer, scope: Scope) -> list[str]:
    counter, draft = w.name("turn"), Draft(w, scope)
    first = w.statement(scope, w.declare(counter, "0"))
    head = w.statement(scope, "loop {" if w.rust else w.rng.choice(["for (;;) {", "while (1) {"]))
    test = w.statement(scope, f"{w.head('if', draft.text(leaf(f'{counter} > 2')))} {{")
    leave = [w.statement(scope, f"{counter} += 1;"), test, *indent([w.statement(scope, "break;")]), "}"]
    return [first, head, *indent(leave), *w.block(replace(scope, in_loop=True)), "}"]


def unreachable(w: Writer, scope: Scope) -> list[str]:
    head = w.statement(scope, f"{w.head('if', condition(w, scope))} {{")
    return [head, *indent([w.statement(scope, w.jump(scope) + ";")]), *w.block(scope, [1]), "}"]


def assertion(w: Writer, scope: Scope) -> list[str]:
    """It always holds. In C, the decision is the argument of a macro."""
    draft = Draft(w, replace(scope, in_macro=scope.in_macro or not w.rust))
    test = draft.text(Node("||", (draft.tree([1, 2]), leaf(f"{scope.variables[0]} < {VALUES}"))))
    name = w.rng.choice(["assert", "debug_assert"]) if w.rust else "assert"
    return [w.statement(scope, w.use(name, [test]) + ";", expands=True)]


def helper(w: Writer, scope: Scope) -> list[str]:
    if not scope.can_pass_arguments:
        return []
    name, inner = w.name("helper"), Scope(depth=scope.depth, piece=scope.piece)
    signature = ("" if w.rust else "static inline ") + w.signature(name)
    w.definitions.extend(w.function(inner, signature, w.body(inner, [1, 2])))
    return sometimes(w, scope, f"{scope.out} += {name}({ARGUMENTS});")


def macro_argument(w: Writer, scope: Scope) -> list[str]:
    """Uses of a statement macro whose decision is its argument, or holds it."""
    lines = []
    for _ in range(w.rng.choice([1, 2])):
        draft = Draft(w, replace(scope, in_macro=True))
        plain, twin = draft.finish(draft.expand(draft.macro(is_statement=True)))
        expanded = f"{w.head('if', twin)} {{ {scope.out} += 1; }}"
        lines.append(w.statement(scope, either(plain + ";", expanded), expands=True))
    return lines


def add_uses(w: Writer, since: tuple[int, int], sites: Sequence[Site]) -> None:
    """What a macro's body holds may be reported at each use. `since` counts the decisions and matches before it."""
    for decision in w.case.decisions[since[0] :]:
        decision.sites += sites if decision.in_macro else []
    for match in w.case.matches[since[1] :]:
        match.sites += sites


def limits(w: Writer) -> tuple[str, ...]:
    return tuple(f"{{v}} {operator} {w.parameter('limit')}" for operator in ("<", ">"))


def macro_statement(w: Writer, scope: Scope) -> list[str]:
    """A macro with statements of its own, used up to three times with different limits."""
    # The log names one copy at a time, so copies cannot nest.
    if scope.in_macro or w.case.shape != "function" or scope.leave != Scope.leave:
        return []
    name, parameters = w.macro_name("step"), ("acc", "p", "q", "r", "limit")
    acc, p, q, r, limit = map(w.parameter, parameters)
    inner = Scope((p, q, r), acc, depth=scope.depth - 1, piece=scope.piece, in_macro=True, varying=limits(w))
    since = len(w.case.decisions), len(w.case.matches)
    body = [("{" if w.rust else "do {") + twin_only(f"log_copy({limit});"), *w.block(inner, [1, 1, 2])]
    w.definitions.extend(w.define(name, parameters, [*body, "}" if w.rust else "} while (0)"]))
    lines, sites = [], []
    for copy in w.rng.sample(range(VALUES), w.rng.randint(1, 3)):
        arguments = [scope.out, *w.rng.sample(scope.variables, 3), str(copy)]
        lines.append(w.statement(scope, w.use(name, arguments) + ";", expands=True))
        sites.append(Site(w.case.items[-1].mark, copy, tuple(zip(parameters, arguments, strict=True))))
    add_uses(w, since, sites)
    return lines


PIECES: list[tuple[Piece, float]] = [
    (if_, 6),
    (empty_if, 1),
    (one_line_if, 2),
    (choice, 1.5),
    (stored, 1),
    (argument, 0.7),
    (while_, 1),
    (endless, 0.5),
    (unreachable, 0.3),
    (assertion, 0.5),
    (helper, 0.5),
    (macro_argument, 0.8),
    (macro_statement, 0.8),
]
