"""The pieces of C and of C++."""

from dataclasses import replace

from logic import Node
from markup import either, indent, mark, twin_only
from model import Match, Site

from generate import statements
from generate.conditions import Draft, bounded, condition, leaf
from generate.statements import sometimes
from generate.writer import VALUES, Piece, Scope, Writer

# How a switch's value and its labels are written.
LABELS = {
    "dense": ("{}", "case {0}:"),
    "sparse": ("{} * 1000 + 1000", "case {1}000:"),
    "enum": ("(enum level){}", "case Level{0}:"),
    "define": ("{}", "case CODE_{0}:"),
    "char": ("(char)('a' + {})", "case 'a' + {0}:"),
    "range": ("{} * 5", "case {0} * 10 ... {0} * 10 + 9:"),
}


def for_(w: Writer, scope: Scope) -> list[str]:
    i = w.name("i")
    test = bounded(w, scope, f"{i} < {w.rng.choice([*scope.variables, '3'])}")
    head = w.statement(scope, f"for (int {i} = 0; {test}; {i} += 2) {{")
    return [head, *w.block(replace(scope, in_loop=True, local=(f"{i} > {{v}}",))), "}"]


def do_while(w: Writer, scope: Scope) -> list[str]:
    counter = w.name("turn")
    lines = [w.statement(scope, w.declare(counter, "0")), w.statement(scope, "do {")]
    return [*lines, *w.block(replace(scope, in_loop=True)), f"}} while ({bounded(w, scope, f'++{counter} < 3')});"]


def goto(w: Writer, scope: Scope) -> list[str]:
    if scope.in_macro:
        return []
    label = w.name("done")
    jump = sometimes(w, scope, f"goto {label};") if w.chance(0.8) else [w.statement(scope, f"goto {label};")]
    return [*jump, "{", *w.block(scope, [1]), "}", f"{label}:", w.statement(scope, w.change(scope) + ";")]


def switch(w: Writer, scope: Scope) -> list[str]:
    kind, (subject, label) = w.rng.choice(list(LABELS.items()))
    subject = subject.format(w.rng.choice(scope.variables))
    free = [label.format(n, n + 1) for n in w.rng.sample(range(VALUES), VALUES)]
    arms = [[free.pop() for _ in range(w.rng.choice([1, 1, 2]))] for _ in range(w.rng.randint(1, 4))]
    has_default = w.chance(0.6)
    if has_default and w.chance(0.15):
        w.rng.choice(arms).append("default:")
    elif has_default:
        arms.insert(len(arms) if w.chance(0.8) else w.rng.randrange(len(arms)), ["default:"])

    events = [{label: next(w.numbers) for label in arm} for arm in arms + ([] if has_default else [["default:"]])]
    place = next(w.numbers)
    w.case.matches.append(
        Match(f"switch-{kind}", [[*arm.values()] for arm in events], [Site(place)], not scope.in_macro)
    )
    # Falling into an arm does not select it, so the twin logs the selection in a switch of its own.
    selection = "".join(f"{label} log_hit({event}); break; " for arm in events for label, event in arm.items())
    head = twin_only(f"switch ({subject}) {{ {selection}}} ") + f"{mark(place)}switch ({subject}) {{"
    lines = [w.statement(scope, head)]
    for arm in arms:
        body = indent([w.statement(scope, w.change(scope) + ";")]) if w.chance(0.6) else []
        if w.chance(0.25):
            body += indent(["{", *w.block(scope, [1]), "}"])
        if not body or w.chance(0.75):
            body += indent([w.statement(scope, "break;" if w.chance(0.8) else w.jump(scope) + ";")])
        lines += indent([*(arm if w.chance(0.5) else [" ".join(arm)]), *body])
    return [*lines, "}"]


def preprocessor_if(w: Writer, scope: Scope) -> list[str]:
    if scope.in_macro:
        return []
    w.case.configurable = True
    tests = ["#if ON", "#if OFF", "#ifdef TRACE", "#ifndef TRACE", "#if LEVEL > 1", "#if 0", "#ifdef __ARM_ARCH_4T__"]
    lines = ["#if EXTRA" if "EXTRA" in scope.varying else w.rng.choice(tests), *w.block(scope, [1])]
    return [*lines, *(["#else", *w.block(scope, [1])] if w.chance(0.5) else []), "#endif"]


def operand_under_if(w: Writer, scope: Scope) -> list[str]:
    """A decision in a header whose last operand only some units have. The twin has one decision for each form."""
    if "EXTRA" not in scope.varying:
        return []
    w.case.configurable = True
    draft, operator = Draft(w, scope), w.rng.choice(["&&", "||"])
    first, last = draft.fill("{v} > {k}"), draft.fill("{v} < {k}")
    _, long = draft.finish(Node(operator, (leaf(first), leaf(last))))
    _, short = draft.finish(leaf(first))
    marks = "".join(mark(decision.event) for decision in w.case.decisions[-2:])
    test = either(f"{marks}{first}\n#if EXTRA\n        {operator} {last}\n#endif\n    ", f"EXTRA ? {long} : {short}")
    return [w.statement(scope, f"if ({test}) {{"), *w.block(scope), "}"]


def range_for(w: Writer, scope: Scope) -> list[str]:
    i = w.name("i")
    plain, twin = Draft(w, scope).finish(Node("leaf", text=f"{i} < 3", aliases=("*",)))
    head = either(f"{plain.removesuffix(f'{i} < 3')}int {i} : steps", f"int {i} = 0; {twin}; {i}++")
    inner = replace(scope, in_loop=True, local=(f"{i} < {{v}}",))
    return [w.statement(scope, f"for ({head}) {{"), *w.block(inner), "}"]


def lambda_(w: Writer, scope: Scope) -> list[str]:
    if scope.in_macro:
        return []
    name, inner = w.name("task"), replace(scope, in_loop=False, leave=Scope.leave)
    made = w.function(inner, f"auto {name} = [=]() -> int", w.body(inner, [1]), "};")
    return [w.statement(scope, made[0]), *made[1:], *sometimes(w, scope, f"{scope.out} += {name}();")]


def destructor(w: Writer, scope: Scope) -> list[str]:
    if scope.in_macro:
        return []
    name, inner = w.name("Lock"), Scope(("p", "q", "r"), "out", "return", scope.depth, scope.piece)
    members = indent(["int &out;", "int p, q, r;", *w.function(inner, f"~{name}()", w.block(inner, [1]))])
    w.definitions.extend([f"struct {name} {{", *members, "};"])
    made = w.statement(scope, f"{name} lock{{{scope.out}, {', '.join(w.rng.sample(scope.variables, 3))}}};")
    return ["{", *indent([made]), *w.block(scope, [1, 2]), "}"]


def compiler_checks(w: Writer, scope: Scope) -> list[str]:
    name, v = w.name("held"), w.rng.choice(scope.variables)
    forms = [
        [f"static Token {name}({v});"],
        [f"Token *{name} = new Token({v});", f"delete {name};"],
        [f"Token *{name} = new Token[{v}];", f"delete[] {name};"],
    ]
    return [w.generated(scope, text) for text in w.rng.choice(forms)]


def if_constexpr(w: Writer, scope: Scope) -> list[str]:
    if "FLAG" not in scope.varying:
        return []
    w.case.configurable = True
    return [w.statement(scope, "if constexpr (FLAG) {"), *w.block(scope, [1]), "} else {", *w.block(scope), "}"]


def if_with_initialiser(w: Writer, scope: Scope) -> list[str]:
    name = w.name("sum")
    test = condition(w, replace(scope, local=(f"{name} > {{k}}",)))
    return [w.statement(scope, f"if (int {name} = twice({scope.variables[0]}); {test}) {{"), *w.block(scope), "}"]


C_PIECES: list[tuple[Piece, float]] = [
    *statements.PIECES,
    (for_, 1.2),
    (do_while, 0.6),
    (goto, 0.5),
    (switch, 2.5),
    (preprocessor_if, 0.8),
    (operand_under_if, 1),
]
CPP_PIECES: list[tuple[Piece, float]] = [
    *C_PIECES,
    (range_for, 0.6),
    (lambda_, 1),
    (destructor, 1.2),
    (compiler_checks, 0.6),
    (if_constexpr, 1),
    (if_with_initialiser, 0.4),
]
