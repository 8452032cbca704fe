"""The state of one case while it is written, and what every piece needs: names, marks and statements."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from logic import Node
from markup import indent, mark, twin_only
from model import Case, Item

VARIABLES = ("a", "b", "c", "d", "e", "f")
ARGUMENTS = ", ".join(VARIABLES)
# Every variable is below this.
VALUES = 8
# Statements that may have no code of their own, so that a report need not count them.
CODELESS = re.compile(r"(do|loop|for \(;;\)|while \(1\)|if constexpr .*) \{|static .*|out")


@dataclass(frozen=True)
class Scope:
    """What code at some point may use."""

    variables: tuple[str, ...] = VARIABLES
    out: str = "out"
    # How to return `{}`.
    leave: str = "return {}"
    depth: int = 0
    piece: str = ""
    in_loop: bool = False
    in_macro: bool = False
    # Conditions on the variable `{v}` that can only be written here.
    local: tuple[str, ...] = ()
    # Conditions whose code differs between the copies of this function or macro.
    varying: tuple[str, ...] = ()
    # A function of an integer whose result `?` can be applied to.
    fallible: str = ""

    @property
    def can_pass_arguments(self) -> bool:
        """Whether it may call a new function with the arguments of the test."""
        return self.variables == VARIABLES and not self.in_macro


@dataclass(frozen=True)
class Macro:
    """A macro whose body is a decision, or a part of one."""

    name: str
    body: Node
    parameters: tuple[str, ...]
    mark: int
    is_statement: bool


@dataclass
class Writer:
    language: str
    case: Case
    rng: Random
    numbers: Iterator[int]
    pieces: Sequence[tuple[Piece, float]]
    # What must stand above the function.
    definitions: list[str] = field(default_factory=list)
    macros: list[Macro] = field(default_factory=list)

    @property
    def rust(self) -> bool:
        return self.language == "rust"

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def macro_name(self, stem: str) -> str:
        return self.name(stem if self.rust else stem.upper())

    def parameter(self, name: str) -> str:
        return f"${name}" if self.rust else name

    def use(self, macro: str, arguments: Sequence[str]) -> str:
        return f"{macro}{'!' if self.rust else ''}({', '.join(arguments)})"

    def head(self, keyword: str, condition: str) -> str:
        return f"{keyword} {condition}" if self.rust else f"{keyword} ({condition})"

    def declare(self, name: str, value: str, c_type: str = "int") -> str:
        return f"let mut {name} = {value};" if self.rust else f"{c_type} {name} = {value};"

    def item(self, kind: str, scope: Scope, expands: bool = False) -> tuple[str, str]:
        """A new item's mark, and the twin's statement that logs it."""
        number = next(self.numbers)
        self.case.items.append(Item(kind, scope.piece, number, number, not scope.in_macro, expands))
        return mark(number), twin_only(f"log_hit({number}); ")

    def statement(self, scope: Scope, text: str, expands: bool = False) -> str:
        start = "".join(self.item("statement", scope, expands))
        if CODELESS.fullmatch(text) or (text.startswith("let mut") and text.endswith("= 0;")):
            self.case.items[-1].required = False
        return start + text

    def inline(self, scope: Scope, text: str) -> str:
        """A statement where there is no room for a second one."""
        return twin_only("{ ") + self.statement(scope, text) + twin_only(" }")

    def generated(self, scope: Scope, text: str) -> str:
        """A statement for which the compiler adds branches of its own."""
        line = self.statement(scope, text)
        self.case.generated.append(self.case.items[-1].mark)
        return line

    def change(self, scope: Scope) -> str:
        """An expression that changes the result, which stays small and never negative."""
        forms = ["{o} += {k}", "{o} ^= {k}", "{o} += {v}", "{o} = ({o} * 3 + {k}) % 101", "{o} += twice({v})"]
        return self.rng.choice(forms).format(o=scope.out, k=self.rng.randint(1, 9), v=self.rng.choice(scope.variables))

    def jump(self, scope: Scope) -> str:
        value = self.rng.choice([scope.out, str(self.rng.randrange(9))])
        return self.rng.choice([scope.leave.format(value), *(["break", "continue"] if scope.in_loop else [])])

    def part(self) -> Random | None:
        """The randomness of a part that the recipe may omit without changing the rest."""
        seed = self.rng.getrandbits(48)
        if seed in self.case.recipe.omitted:
            return None
        self.case.parts.append(seed)
        return Random(seed)

    def block(self, scope: Scope, sizes: Sequence[int] = (0, 1, 1, 1, 1, 2)) -> list[str]:
        """Indented statements, the last of which may jump."""
        lines = []
        for _ in range(self.rng.choice(sizes)):
            if rng := self.part():
                lines += replace(self, rng=rng)._piece(replace(scope, depth=scope.depth + 1))
        if scope.depth and self.chance(0.2):
            lines.append(self.statement(replace(scope, piece="jump"), self.jump(scope) + ";"))
        return indent(lines)

    def _piece(self, scope: Scope) -> list[str]:
        if not self.chance(1.35 - 0.4 * scope.depth):
            line = self.statement(scope, self.change(scope) + ";")
            self.case.items[-1].assigns = True
            return [line]
        pieces, weights = zip(*self.pieces, strict=True)
        while True:
            piece: Piece = self.rng.choices(pieces, weights)[0]
            if lines := piece(self, replace(scope, piece=piece.__name__.strip("_").replace("_", "-"))):
                return lines

    def signature(self, name: str, result: str = "", generics: str = "", more: str = "") -> str:
        if self.rust:
            parameters = ", ".join(f"{variable}: i32" for variable in VARIABLES)
            return f"fn {name}{generics}({more}{parameters}) -> {result or 'i32'}"
        return f"{generics}{result or 'int'} {name}({more}{', '.join(f'int {variable}' for variable in VARIABLES)})"

    def function(self, scope: Scope, signature: str, body: Sequence[str], end: str = "}") -> list[str]:
        place, log = self.item("function", scope)
        return [f"{place}{signature} {{{log}", *body, end]

    def result(self, scope: Scope, value: str) -> list[str]:
        text = scope.leave.format(value)
        return indent([self.statement(scope, text.removeprefix("return ") if self.rust else text + ";")])

    def body(self, scope: Scope, sizes: Sequence[int] = (1, 1, 2, 3, 4)) -> list[str]:
        first = self.statement(scope, self.declare(scope.out, "0"))
        return [*indent([first]), *self.block(scope, sizes), *self.result(scope, scope.out)]

    def define(self, name: str, parameters: Sequence[str], body: Sequence[str]) -> list[str]:
        """A macro's definition. In Rust, `name` is an identifier and the other parameters expressions."""
        if not self.rust:
            return ["\n".join([f"#define {name}({', '.join(parameters)})", *indent(body)]).replace("\n", " \\\n")]
        listed = ", ".join(f"${p}:{'ident' if p == 'name' else 'expr'}" for p in parameters)
        return [f"macro_rules! {name} {{", *indent([f"({listed}) => {{", *indent(body), "};"]), "}"]


# A piece gives the lines of some statements, or none if it does not fit the scope.
Piece = Callable[[Writer, Scope], list[str]]
