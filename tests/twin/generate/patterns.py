"""Rust's patterns, and the values that they are matched against."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from random import Random

from logic import Node
from markup import mark
from model import Match, Site

from generate.writer import VALUES, Scope, Writer

SUBJECTS = ("integer", "constant", "enum", "option", "tuple", "slice", "string")
VARIANTS = ("Mode::Off", "Mode::Idle", "Mode::Run(_)", "Mode::Fault { .. }", "Mode::Check")


@dataclass(frozen=True)
class Pattern:
    alternatives: tuple[str, ...]
    # What stands around the alternatives.
    frame: str = "{}"

    def __str__(self) -> str:
        return self.frame.format(" | ".join(self.alternatives))

    def selectors(self, events: list[int]) -> str:
        """Arms that give the event of the first alternative that matches."""
        pairs = zip(self.alternatives, events, strict=True)
        return "".join(f"{self.frame.format(alternative)} => {event}, " for alternative, event in pairs)


def subject(w: Writer, scope: Scope, kind: str) -> str:
    """An expression without effects, so that the twin may evaluate it twice."""
    forms = {
        "integer": ["{0}", "{0} as u8", "{0} as i64"],
        "constant": ["{0}"],
        "enum": ["mode({0}, {1})"],
        "option": ["half({0})"],
        "tuple": ["(mode({0}, {1}), {2})"],
        "slice": ["digits({0})"],
        "string": ["word({0})"],
    }
    return w.rng.choice(forms[kind]).format(*w.rng.sample(scope.variables, 3))


def number(rng: Random) -> str:
    low = rng.randrange(VALUES)
    return rng.choice([f"{low}", f"{low}", f"{low}", f"{low}..={low + 2}", f"{low}..{low + 2}", f"{low + 1}.."])


def alternative(rng: Random, kind: str) -> str:
    if kind in ("enum", "tuple"):
        return rng.choice([*VARIANTS, f"Mode::Run({number(rng)})", f"Mode::Fault {{ code: {number(rng)} }}"])
    forms = {
        "integer": [number(rng)],
        "constant": ["LOW", "HIGH", "LOW..=HIGH", "0", "7"],
        "option": ["None", "Some(_)", f"Some({rng.randrange(4)})", "Some(1..=2)"],
        "slice": ["[]", "[_]", "[_, _]", "[1, ..]", "[.., 3]", "[_, 2, ..]", "[1, 2, 3]"],
        "string": ['""', '"on"', '"off"', '"idle"', '"run"'],
    }
    return rng.choice(forms[kind])


def pattern(rng: Random, kind: str) -> Pattern:
    count = rng.choice([1, 1, 2, 3])
    if kind == "option" and rng.random() < 0.3:
        return Pattern(tuple(map(str, rng.sample(range(4), count))), "Some({})")
    alternatives = tuple(dict.fromkeys(alternative(rng, kind) for _ in range(count)))
    return Pattern(alternatives, f"({{}}, {rng.choice(['_', number(rng)])})" if kind == "tuple" else "{}")


def levels(text: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The outer and the inner parts of one alternative, each with a pattern that fails where only it can."""
    if found := re.fullmatch(r"(Some\(|Mode::Run\(|Mode::Fault \{ code: )([^_]+?)(\)| \})", text):
        outer = f"{found[1]}_{found[3]}"
        return [(outer, outer)], [(found[2], text)]
    if text.startswith("["):
        numbers = list(re.finditer(r"\d", text))
        outer = re.sub(r"\d", "_", text)
        return [(outer, outer)], [(n[0], outer[: n.start()] + n[0] + outer[n.end() :]) for n in numbers]
    return [(text, text)], []


def parts(chosen: Pattern) -> list[tuple[str, str]]:
    """What can fail in a pattern: outer parts before inner ones, and alternatives last."""
    whole, is_tuple = " | ".join(chosen.alternatives), chosen.frame.startswith("(")
    outer, inner = ([], [(whole, whole)]) if len(chosen.alternatives) > 1 else levels(whole)
    if not is_tuple:
        around = [] if chosen.frame == "{}" else [("Some(_)", "Some(_)")]
        return around + [(text, chosen.frame.format(test)) for text, test in outer + inner]
    second = chosen.frame.removeprefix("({}, ").removesuffix(")")
    outer, inner = ([(text, f"({test}, _)") for text, test in own] for own in (outer, inner))
    return outer + ([] if second == "_" else [(second, f"(_, {second})")]) + inner


def test(w: Writer, scope: Scope, as_let: bool, guard: tuple[Node, str] | None = None) -> Node:
    """A condition that matches a pattern, as `let` or as `matches!`. Only the latter can have a guard."""
    kind = w.rng.choice(SUBJECTS)
    value, chosen = subject(w, scope, kind), pattern(w.rng, kind)
    place, hit = "", ""
    leaves = [Node("leaf", text=t, twin=f"(log_condition(@, matches!({value}, {p})))") for t, p in parts(chosen)]
    if len(chosen.alternatives) > 1:
        events, other = [next(w.numbers) for _ in chosen.alternatives], next(w.numbers)
        w.case.matches.append(Match("let" if as_let else "matches!", [events, [other]], [Site(other)], required=False))
        place, hit = mark(other), f"log_hit(match {value} {{ {chosen.selectors(events)}_ => {other} }}); "
        guard = None
    if as_let:
        # `let … else` needs the parentheses.
        chosen = replace(chosen, frame=f"({chosen.frame})") if place and scope.piece == "let-else" else chosen
        text, twin = f"{place}let {chosen} = {value}", f"let {chosen} = ({{ {hit}let _ = @; {value} }})"
    else:
        text, twin = f"{place}matches!({value}, {chosen}{f' if {guard[1]}' if guard else ''})", f"({{ {hit}@ }})"
    if len(leaves) == 1 and not guard:
        return Node("leaf", text=text, twin=twin.replace("@", leaves[0].twin), aliases=("*",) if as_let else ())
    inner = reduce(lambda left, right: Node("&&", (left, right)), leaves + ([guard[0]] if guard else []))
    return Node("wrap", (inner,), text, twin)
