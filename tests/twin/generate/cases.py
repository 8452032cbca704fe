"""Whole cases: a function in one of several shapes, and its tests."""

from collections.abc import Callable, Iterator
from random import Random

from markup import mark, twin_only
from model import Case, Entry, Recipe, Site, Test

from generate import c, rust
from generate.statements import add_uses, limits
from generate.writer import ARGUMENTS, VALUES, VARIABLES, Scope, Writer

PIECES = {"c": c.C_PIECES, "cpp": c.CPP_PIECES, "rust": rust.PIECES}
# Units: `one` and `two` are unoptimised and `fast` is optimised. In C and C++ they all include `shared`.
DEFINES = {"one": {"MOST": 2, "EXTRA": 1}, "two": {"MOST": 5, "EXTRA": 0}, "fast": {"MOST": 4, "EXTRA": 1}}

# A generic function's parameters, a further parameter of its own, the conditions that vary, and the two calls.
Generic = tuple[str, str, tuple[str, ...], tuple[str, str]]
GENERICS: dict[str, list[Generic]] = {
    "rust": [
        ("<const LIMIT: i32>", "", ("{v} > LIMIT",), ("::<2>(", "::<5>(")),
        ("<const FLAG: bool>", "", ("FLAG",), ("::<true>(", "::<false>(")),
        ("<F: Fn() -> bool>", "enabled: F, ", ("enabled()",), ("(yes, ", "(no, ")),
        ("<T: Sensor>", "", ("T::read({v}) > {k}",), ("::<Near>(", "::<Far>(")),
    ],
    "cpp": [
        ("template <int LIMIT> ", "", ("{v} > LIMIT",), ("<2>(", "<5>(")),
        ("template <bool FLAG> ", "", ("FLAG",), ("<true>(", "<false>(")),
        ("template <class F> ", "F allowed, ", ("allowed()",), ("([] { return true; }, ", "([] { return false; }, ")),
        ("template <class T> ", "", ("T::read({v}) > {k}",), ("<Near>(", "<Far>(")),
    ],
}


def add(w: Writer, unit: str, lines: list[str]) -> None:
    w.case.units.setdefault(unit, []).extend([*w.definitions, *lines])
    w.definitions.clear()


def public(w: Writer) -> str:
    return {"c": "", "cpp": 'extern "C" ', "rust": "pub "}[w.language]


def entry(w: Writer, unit: str, body: list[str]) -> None:
    name = w.name("f")
    add(w, unit, w.function(Scope(piece=w.case.shape), public(w) + w.signature(name), body))
    w.case.entries.append(Entry(name, unit))


def caller(w: Writer, unit: str, copy: int, call: str) -> None:
    body = w.result(Scope(piece=w.case.shape), f"{call}{ARGUMENTS})")
    w.case.items[-1].expands = "[]" in call
    entry(w, unit, [twin_only(f"log_copy({copy});") + body[0]])


def function(w: Writer) -> None:
    entry(w, "fast" if w.case.optimised else w.rng.choice(["one", "two"]), w.body(Scope(piece="function")))


def header(w: Writer) -> None:
    name, scope = w.name("shared"), Scope(piece="header", varying=("{v} < MOST", "{v} > MOST", "EXTRA"))
    add(w, "shared", w.function(scope, "static inline " + w.signature(name), w.body(scope, [1, 1, 2])))
    for unit in ["one", "fast" if w.case.optimised else "two"]:
        caller(w, unit, DEFINES[unit]["MOST"], f"{name}(")


def generic(w: Writer) -> None:
    """Where it is Rust's and optimised, an unoptimised crate instantiates it."""
    parameters, more, varying, calls = w.rng.choice(GENERICS[w.language])
    name, scope = w.name("generic"), Scope(piece="generic", varying=varying)
    unit = "fast" if w.case.optimised else "one"
    signature = ("pub " if w.rust else "") + w.signature(name, generics=parameters, more=more)
    add(w, unit, w.function(scope, signature, w.body(scope, [1, 1, 2])))
    crosses = w.rust and w.case.optimised and "Sensor" not in parameters
    for copy, call in enumerate(calls):
        caller(w, "one" if crosses else unit, copy, f"{'crate::fast::' if crosses else ''}{name}{call}")


def made_by_macro(w: Writer) -> None:
    macro, scope = w.macro_name("make"), Scope(piece="made-by-macro", in_macro=True, varying=limits(w))
    body = w.body(scope, [1, 1, 2])
    body[0] = twin_only(f"log_copy({w.parameter('limit')});") + body[0]
    lines = w.define(macro, ["name", "limit"], w.function(scope, public(w) + w.signature(w.parameter("name")), body))
    unit, sites = "fast" if w.case.optimised else "one", []
    for copy in w.rng.sample(range(VALUES), 2):
        name, place = w.name("f"), next(w.numbers)
        lines.append(mark(place) + w.use(macro, [name, str(copy)]) + (";" if w.rust else ""))
        sites.append(Site(place, copy, (("limit", str(copy)),)))
        w.case.entries.append(Entry(name, unit, place))
    add_uses(w, (0, 0), sites)
    add(w, unit, lines)


SHAPES: dict[str, list[Callable[[Writer], None]]] = {
    "c": [*[function] * 8, header, header, made_by_macro],
    "cpp": [*[function] * 7, header, generic, generic, made_by_macro],
    "rust": [*[function] * 8, generic, generic, made_by_macro],
}


def write_case(language: str, recipe: Recipe, numbers: Iterator[int]) -> Case:
    case = Case(recipe)
    w = Writer(language, case, Random(recipe.seed), numbers, PIECES[language])
    shape = w.rng.choice(SHAPES[language])
    case.shape, case.optimised = shape.__name__.replace("_", "-"), w.chance(0.1)
    shape(w)
    # Few tests leave gaps, and gaps are where a report can overstate.
    for called in case.entries:
        survives = w.chance(0.7)
        for _ in range(w.rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 6, 10])):
            if rng := w.part():
                arguments = tuple(rng.randrange(VALUES) for _ in VARIABLES)
                case.tests.append(Test(called, arguments, kept=survives and rng.random() < 0.7))
    return case
