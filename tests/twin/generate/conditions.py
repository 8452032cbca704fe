"""Random decisions. Each has at most one unusual condition, so that a fault can be put down to it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from logic import CONTROLLING, Node
from markup import either, mark
from model import Decision, Item, Site

from generate import patterns
from generate.writer import ARGUMENTS, VALUES, Macro, Scope, Writer

COMPARISONS = ["{v} > {k}", "{v} < {k}", "{v} >= {k}", "{v} <= {k}", "{v} != {k}", "{v} % 2 == 0", "{v} == 0"]
TESTS = [*COMPARISONS, "odd({v})", "FLAGS[{v} as usize]", "{v} & 2 != 0", "{v} as i64 > {k}", "{v} as f32 > 2.5"]
C_TESTS = [*COMPARISONS, "odd({v})", "flags[{v}]", "{v} & 2", "{v}", "(long long){v} > {k}", "{v} * 0.5 > 1.2"]
CONSTANTS = {
    "c": {
        "literal": ["0", "1", "true", "false"],
        "define": ["ON", "OFF", "LEVEL > 1", "LEVEL == 1"],
        "enumerator": ["Yes", "No"],
        "const": ["enabled", "disabled", "sizeof(int) == 4"],
    },
    "rust": {
        "literal": ["true", "false"],
        "const": ["ON", "OFF", "LOW < HIGH", "size_of::<i32>() == 8"],
        "cfg!": ['cfg!(feature = "on")', 'cfg!(feature = "off")', "cfg!(debug_assertions)", "cfg!(windows)"],
    },
}


def leaf(text: str, constant: bool = False) -> Node:
    return Node("leaf", text=text, constant=constant, calls=bool(re.match(r"odd\(|holds\d", text)))


def spell(node: Node, leaf_text: Callable[[Node], str], expand: bool = False, gap: str = " ") -> str:
    """C and Rust spell the operators alike. With `expand`, a wrapper gives way to what it stands for."""
    if node.op == "leaf":
        return leaf_text(node)
    if node.op == "wrap" and not expand:
        return node.text
    if node.op == "wrap" and node.twin:
        return node.twin.replace("@", spell(node.children[0], leaf_text, expand, gap))
    operands = []
    for position, child in enumerate(node.children):
        text = spell(child, leaf_text, expand, gap)
        if node.op in ("&&", "||"):
            bare = child.op not in CONTROLLING or (child.op == node.op and position == 0)
        else:
            bare = re.fullmatch(r"[\w$!\x05\x06]+(\([^()]*\))?", text) is not None
        operands.append(text if bare else f"({text})")
    if node.op in (*CONTROLLING, "^"):
        return f"{operands[0]}{gap}{node.op} {operands[1]}"
    return f"!{operands[0]}" if node.op == "!" else operands[0]


def written(node: Node) -> str:
    return spell(node, lambda node: node.text)


def substitute(text: str, arguments: Iterable[tuple[str, str]]) -> str:
    names = dict(arguments)
    return re.sub(r"\$?\b([a-z]+)\b", lambda found: names.get(found[1], found[0]), text) if names else text


@dataclass
class Draft:
    """One decision while it is written."""

    w: Writer
    scope: Scope
    unusual: str = ""
    varies: bool = False
    sites: list[Site] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)

    def fill(self, form: str) -> str:
        """Conditions take the variables in turn, so that their texts differ."""
        self.unused = self.unused or self.w.rng.sample(self.scope.variables, len(self.scope.variables))
        return form.format(v=self.unused.pop(), k=self.w.rng.randint(1, VALUES - 2))

    def usual(self) -> Node:
        if self.w.chance(0.06):
            return leaf(f"{self.scope.out} % {self.w.rng.randint(2, 4)} == 0")
        local = self.scope.local and self.w.chance(0.4)
        return leaf(self.fill(self.w.rng.choice(self.scope.local if local else TESTS if self.w.rust else C_TESTS)))

    def join(self, operands: Sequence[Node]) -> Node:
        node = operands[0]
        if len(operands) > 1:
            cut = self.w.rng.randrange(1, len(operands))
            node = Node(self.w.rng.choice(["&&", "||"]), (self.join(operands[:cut]), self.join(operands[cut:])))
        return Node("!", (node,)) if self.w.chance(0.15) else node

    def group(self, sizes: Sequence[int]) -> Node:
        return self.join([self.usual() for _ in range(self.w.rng.choice(sizes))])

    def tree(self, sizes: Sequence[int] = (1, 1, 1, 2, 2, 2, 3, 3, 4)) -> Node:
        operands = []
        if self.scope.varying and self.w.chance(0.7):
            form = self.w.rng.choice(self.scope.varying)
            operands, self.varies = [leaf(self.fill(form), constant=form.isupper())], True
            self.unusual = "varying-constant" if form.isupper() else "varying"
        elif self.w.chance(0.4):
            operands = self.w.rng.choice(UNUSUAL[self.w.language])(self)
        operands += [self.usual() for _ in range(self.w.rng.choice(sizes) - len(operands))]
        self.w.rng.shuffle(operands)
        return self.join(operands)

    def finish(self, root: Node) -> tuple[str, str]:
        """Records the decision, and gives its text in the plain program and in the twin."""
        w, scope = self.w, self.scope
        event, leaves = next(w.numbers), root.leaves()
        for node in leaves:
            node.event = next(w.numbers)
        piece = "+".join(filter(None, [scope.piece, "in-macro" if scope.in_macro else "", self.unusual]))
        decision = Decision(piece, root, [Site(event), *self.sites], event, scope.in_macro, self.varies)
        w.case.decisions.append(decision)
        w.case.configurable |= any(node.constant for node in leaves)

        def plain(node: Node) -> str:
            if not node.calls:
                return node.text
            w.case.items.append(Item("call", piece, node.event, node.event, not scope.in_macro))
            return mark(node.event) + node.text

        def logged(node: Node) -> str:
            return node.twin.replace("@", str(node.event)) or f"log_condition({node.event}, {node.text})"

        twin = spell(root, logged, expand=True)
        # `let` and `?` give no Boolean to log. Their outcome follows from their conditions.
        if not any(node.twin and not node.twin.startswith("(") for node in root.walk()):
            twin = f"log_condition({event}, {twin})"
        text = spell(root, plain, gap="\n        " if w.chance(0.1) and scope.piece != "assertion" else " ")
        decision.lines += text.count("\n")
        return mark(event) + text, twin

    def text(self, root: Node) -> str:
        return either(*self.finish(root))

    def constant(self) -> list[Node]:
        self.unusual, forms = self.w.rng.choice(list(CONSTANTS["rust" if self.w.rust else "c"].items()))
        return [leaf(self.w.rng.choice(forms), constant=True)]

    def compared(self) -> list[Node]:
        ending, negates = self.w.rng.choice([("== false", True), ("!= true", True), ("!= false", False)])
        if self.w.chance(0.7):
            self.unusual = "== false"
            return [leaf(f"{self.fill(self.w.rng.choice(['odd({v})', '({v} > {k})']))} {ending}")]
        self.unusual, inner = "group == false", self.group([2])
        return [Node("wrap", (Node("!", (inner,)) if negates else inner,), f"({written(inner)}) {ending}")]

    def eager(self) -> list[Node]:
        self.unusual = "eager"
        sides = tuple(leaf(self.fill(self.w.rng.choice(COMPARISONS))) for _ in range(2))
        return [Node(self.w.rng.choice("&|^" if self.w.rust else "&|"), sides)]

    def foreign(self) -> list[Node]:
        self.unusual, operands = "foreign-macro", (self.group([1, 1, 2]), self.group([1, 1, 2]))
        name, op = self.w.rng.choice([("both", "&&"), ("any", "||")])
        return [Node("wrap", (Node(op, operands),), f"foreign::{name}!({', '.join(map(written, operands))})")]

    def expected(self) -> list[Node]:
        inner = self.group([1, 1, 2])
        builtin = f"__builtin_expect(!!({written(inner)}), 0)"
        if self.w.chance(0.5):
            self.unusual = "unlikely"
            return [Node("wrap", (inner,), f"unlikely({written(inner)})", aliases=(builtin,))]
        self.unusual = "__builtin_expect"
        return [Node("wrap", (inner,), builtin if inner.op == "leaf" else f"__builtin_expect({written(inner)}, 1)")]

    def temporary(self) -> list[Node]:
        self.unusual = "temporary"
        return [leaf(self.fill("Token({v}).above({k})"))]

    def matches(self) -> list[Node]:
        self.unusual = "matches!"
        guard = self.group([1, 2])
        return [patterns.test(self.w, self.scope, False, (guard, written(guard)) if self.w.chance(0.3) else None)]

    def predicate(self) -> list[Node]:
        if not self.scope.can_pass_arguments:
            return []
        w, scope = self.w, Scope(piece="predicate", local=("{v} > 3",), out="a")
        name, inner = w.name("holds"), Draft(w, scope)
        body = w.result(scope, inner.text(inner.group([2, 3])))
        w.definitions.extend(w.function(scope, ("" if w.rust else "static inline ") + w.signature(name, "bool"), body))
        return [leaf(f"{name}({ARGUMENTS})")]

    def macros(self) -> list[Node]:
        """One use of a macro, or two of the same."""
        macro = self.macro(is_statement=False)
        self.unusual = "macro-with-argument" if "test" in macro.parameters else "macro"
        return [self.expand(macro) for _ in range(self.w.rng.choice([1, 1, 1, 2]))]

    def macro(self, is_statement: bool) -> Macro:
        """A macro of this case, or a new one. A statement adds to `acc` if its decision is true."""
        w = self.w
        known = [macro for macro in w.macros if macro.is_statement == is_statement]
        if known and w.chance(0.7):
            return w.rng.choice(known)
        x, y, n, test, acc = map(w.parameter, ["x", "y", "n", "test", "acc"])
        own = [leaf(f"{x} {w.rng.choice(['<', '>', '!='])} {n}"), leaf(w.rng.choice([f"odd({y})", f"{y} < 5"]))]
        hole = Node("wrap", text=test if w.rust else f"({test})")
        operands = w.rng.choice(
            [[hole], [hole, own[0]], [own[0], hole], *([] if is_statement else [own, own, own[:1]])]
        )
        body, place = self.join(operands), next(w.numbers)
        text = mark(place) + written(body)
        if is_statement:
            text = f"{w.head('if', text)} {{ {acc} += 1; }}"
        if not w.rust:
            text = f"do {{ {text} }} while (0)" if is_statement else f"({text})"
        parameters = tuple(p for p in ("test", "x", "y", "n", "acc") if re.search(rf"\b{p}\b", text))
        macro = Macro(w.macro_name("when" if is_statement else "ok"), body, parameters, place, is_statement)
        w.definitions.extend(w.define(macro.name, parameters, [text]))
        w.macros.append(macro)
        return macro

    def expand(self, macro: Macro) -> Node:
        argument = self.group([1, 1, 2])
        given = {"test": written(argument), "x": self.fill("{v}"), "y": self.fill("{v}"), "acc": self.scope.out}
        # Each use has another limit, so that no two expansions are the same code.
        uses = sum(site.mark == macro.mark for d in self.w.case.decisions for site in d.sites) + len(self.sites)
        given["n"] = str((2 * uses + 3) % 7)

        def instance(node: Node) -> Node:
            if node.op == "leaf":
                return Node("leaf", text=substitute(node.text, given.items()), aliases=(node.text,))
            return replace(node, children=(argument,) if node.op == "wrap" else tuple(map(instance, node.children)))

        self.sites.append(Site(macro.mark))
        return Node("wrap", (instance(macro.body),), self.w.use(macro.name, [given[p] for p in macro.parameters]))


EVERYWHERE = [Draft.constant, Draft.constant, Draft.compared, Draft.eager, Draft.predicate, Draft.macros, Draft.macros]
UNUSUAL: dict[str, list[Callable[[Draft], list[Node]]]] = {
    "c": [*EVERYWHERE, Draft.expected],
    "cpp": [*EVERYWHERE, Draft.expected, Draft.temporary],
    "rust": [*EVERYWHERE, Draft.matches, Draft.matches, Draft.temporary, Draft.foreign],
}


def condition(w: Writer, scope: Scope) -> str:
    """A decision that something branches on."""
    draft = Draft(w, scope)
    return draft.text(draft.tree())


def value(w: Writer, scope: Scope) -> str:
    """A decision that yields a value, which takes an operator."""
    draft = Draft(w, scope)
    return draft.text(draft.tree([2, 2, 3, 4]))


def bounded(w: Writer, scope: Scope, bound: str) -> str:
    """A loop's decision, which is false once `bound` is."""
    draft = Draft(w, scope)
    return draft.text(Node("&&", (leaf(bound), draft.tree([1, 1, 2]))) if w.chance(0.6) else leaf(bound))
