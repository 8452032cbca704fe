"""The pieces of Rust."""

from dataclasses import replace
from functools import reduce

from logic import Node
from markup import indent, mark, twin_only
from model import Match, Site

from generate import patterns, statements
from generate.conditions import Draft, condition
from generate.patterns import Pattern
from generate.statements import conditional, sometimes
from generate.writer import ARGUMENTS, Piece, Scope, Writer


def some(name: str, value: str) -> Node:
    twin = f"let Some({name}) = log_some(@, {value})"
    return Node("leaf", text=f"let Some({name}) = {value}", twin=twin, aliases=("*",))


def chain(w: Writer, scope: Scope) -> str:
    """`let`, alone or among other conditions."""
    name, draft = w.name("got"), Draft(w, scope)
    operands = [draft.group([1, 1, 2])] if w.chance(0.3) else []
    if w.chance(0.5):
        operands.append(patterns.test(w, scope, as_let=True))
    else:
        operands.append(some(name, draft.fill("half({v})")))
        draft.scope = replace(scope, local=(f"{name} > 1",))
    operands += [draft.group([1, 1, 2])] if w.chance(0.5) else []
    return draft.text(reduce(lambda left, right: Node("&&", (left, right)), operands))


def if_let(w: Writer, scope: Scope) -> list[str]:
    return conditional(w, scope, chain(w, scope))


def let_else(w: Writer, scope: Scope) -> list[str]:
    draft = Draft(w, scope)
    test = patterns.test(w, scope, as_let=True) if w.chance(0.5) else some(w.name("got"), draft.fill("half({v})"))
    return [w.statement(scope, f"{draft.text(test)} else {{"), *indent([w.statement(scope, w.jump(scope) + ";")]), "};"]


def while_let(w: Writer, scope: Scope) -> list[str]:
    items, name, draft = w.name("items"), w.name("got"), Draft(w, scope)
    first = w.statement(scope, w.declare(items, draft.fill("digits({v}).iter()")))
    head = w.statement(scope, f"while {draft.text(some(name, f'{items}.next()'))} {{")
    return [first, head, *w.block(replace(scope, in_loop=True, local=(f"*{name} < {{v}}",))), "}"]


def for_(w: Writer, scope: Scope) -> list[str]:
    i, draft = w.name("i"), Draft(w, scope)
    items = draft.fill(w.rng.choice(["0..{v} / 2", "1..=2", "digits({v}).iter().copied()"]))
    test = draft.text(Node("leaf", text=items, twin=f"log_each(@, {items})", aliases=("*",)))
    inner = replace(scope, in_loop=True, local=(f"{i} < {{v}}",))
    return [w.statement(scope, f"for {i} in {test} {{"), *w.block(inner), "}"]


def match(w: Writer, scope: Scope) -> list[str]:
    kind = w.rng.choice(patterns.SUBJECTS)
    subject, yields = patterns.subject(w, scope, kind), w.chance(0.25)
    arms = [(patterns.pattern(w.rng, kind), w.chance(0.25)) for _ in range(w.rng.randint(1, 4))]
    if kind == "enum" and w.chance(0.5):
        variants, cut = w.rng.sample(patterns.VARIANTS, len(patterns.VARIANTS)), w.rng.randint(1, 4)
        arms[1:] = [(Pattern(tuple(variants[:cut])), False), (Pattern(tuple(variants[cut:])), False)]
    else:
        arms.append((Pattern(("_",)), False))

    place, events = next(w.numbers), [[next(w.numbers) for _ in pattern.alternatives] for pattern, _ in arms]
    w.case.matches.append(Match(f"match-{kind}", events, [Site(place)], not scope.in_macro))
    head = f"{scope.out} += " if yields else ""
    lines = [w.statement(scope, f"{head}{mark(place)}match {subject} {{")]
    for (pattern, guarded), alternatives in zip(arms, events, strict=True):
        piece = "guard-after-alternatives" if len(alternatives) > 1 else "guard"
        guard = f" if {w.rng.choice([condition, condition, chain])(w, replace(scope, piece=piece))}" if guarded else ""
        selected = f"match {subject} {{ {pattern.selectors(alternatives)}_ => unreachable!() }}"
        start, end = f"{pattern}{guard} => " + twin_only(f"{{ log_hit({selected}); "), twin_only(" }") + ","
        if yields:
            lines += indent([f"{start}{w.rng.choice(['1', '2', '7', *scope.variables[:2]])}{end}"])
        elif w.chance(0.15):
            lines += indent([f"{start}{{}}{end}"])
        elif w.chance(0.6):
            body = w.rng.choice([w.change, w.change, w.jump])(scope)
            lines += indent([start + w.statement(replace(scope, piece="arm-expression"), body) + end])
        else:
            lines += indent([start + "{", *w.block(scope, [1]), "}" + end])
    return [*lines, "};" if yields else "}"]


def question_mark(w: Writer, scope: Scope) -> list[str]:
    """One or two of `?`, in a function that is made for them if this one cannot have any."""
    if scope.fallible:
        log, terms = "log_some" if scope.fallible == "half" else "log_ok", []
        for variable in w.rng.sample(scope.variables, w.rng.choice([1, 1, 2])):
            call = f"{scope.fallible}({variable})"
            terms.append(Draft(w, scope).text(Node("leaf", text=f"{call}?", twin=f"{log}(@, {call})?")))
        return [w.statement(scope, f"{scope.out} += {' + '.join(terms)};")]
    if not scope.can_pass_arguments:
        return []
    result, good, fallible = w.rng.choice([("Option<i32>", "Some", "half"), ("Result<i32, u8>", "Ok", "small")])
    name = w.name("attempt")
    inner = Scope(leave=f"return {good}({{}})", depth=scope.depth, piece=scope.piece, fallible=fallible)
    body = w.body(inner, [0, 1, 2])
    body[1:1] = indent(question_mark(w, inner))
    w.definitions.extend(w.function(inner, w.signature(name, result), body))
    return [w.statement(scope, f"{scope.out} += {name}({ARGUMENTS}).unwrap_or(1);")]


def await_(w: Writer, scope: Scope) -> list[str]:
    if not scope.can_pass_arguments:
        return []
    name, inner = w.name("job"), Scope(depth=scope.depth, piece=scope.piece, local=("later({v} > {k}).await",))
    test = condition(w, inner)
    first = w.statement(inner, w.declare("out", "0"))
    body = [*indent([first, *conditional(w, inner, test)]), *w.result(inner, "out")]
    w.definitions.extend(w.function(inner, "async " + w.signature(name), body))
    return [w.statement(scope, f"{scope.out} += finish({name}({ARGUMENTS}));")]


def closure(w: Writer, scope: Scope) -> list[str]:
    if scope.in_macro:
        return []
    if w.chance(0.4):
        first, second = w.rng.sample(scope.variables, 2)
        start = w.statement(scope, f"{scope.out} += half({first}).unwrap_or_else(")
        place, log = w.item("function", scope)
        return [f"{start}{place}|| {twin_only('{ ')}{log}{w.statement(scope, f'{second} ^ 5')}{twin_only(' }')});"]
    name, inner = w.name("task"), replace(scope, in_loop=False, leave=Scope.leave, fallible="", local=(), out="out")
    made = w.function(inner, f"let {name} = || -> i32", w.body(inner, [1]), "};")
    return [w.statement(scope, made[0]), *made[1:], *sometimes(w, scope, f"{scope.out} += {name}();")]


def drop(w: Writer, scope: Scope) -> list[str]:
    """A value with a destructor, which may be moved on one path only."""
    if scope.in_macro:
        return []
    name = w.name("Lock")
    inner = Scope(("self.0", "self.1", "self.2"), "self.3", "return keep({})", scope.depth, scope.piece)
    method = w.function(inner, "fn drop(&mut self)", w.block(inner, [1]))
    w.definitions.extend([f"struct {name}(i32, i32, i32, i32);", f"impl Drop for {name} {{", *indent(method), "}"])
    made = [w.statement(scope, f"let lock = {name}({', '.join(w.rng.sample(scope.variables, 3))}, 0);")]
    moved = sometimes(w, scope, f"{w.rng.choice(['drop', 'core::mem::forget'])}(lock);") if w.chance(0.6) else []
    return ["{", *indent(made + moved), *w.block(scope, [1, 2]), "}"]


def cfg(w: Writer, scope: Scope) -> list[str]:
    w.case.configurable = True
    predicate = w.rng.choice(['feature = "on"', 'feature = "off"', 'not(feature = "on")', "windows", "not(test)"])
    return [f"#[cfg({predicate})]", "{", *w.block(scope, [1]), "}"]


def array_fill(w: Writer, scope: Scope) -> list[str]:
    return [w.generated(scope, f"let {w.name('table')} = [{w.rng.choice([*scope.variables, '7', '7'])}; 9];")]


PIECES: list[tuple[Piece, float]] = [
    *statements.PIECES,
    (if_let, 2),
    (let_else, 0.8),
    (while_let, 0.5),
    (for_, 1),
    (match, 4),
    (question_mark, 1.2),
    (await_, 0.4),
    (closure, 1),
    (drop, 0.8),
    (cfg, 0.8),
    (array_fill, 0.2),
]
