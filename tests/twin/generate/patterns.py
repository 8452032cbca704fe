"""Rust's patterns, and the values that they are matched against."""

from dataclasses import dataclass, replace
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


def test(w: Writer, scope: Scope, as_let: bool) -> Node:
    """A condition that matches a pattern, as `let` or as `matches!`."""
    kind = w.rng.choice(SUBJECTS)
    value, chosen = subject(w, scope, kind), pattern(w.rng, kind)
    place, log = "", f"log_condition(@, matches!({value}, {chosen}))"
    if len(chosen.alternatives) > 1:
        events, other = [next(w.numbers) for _ in chosen.alternatives], next(w.numbers)
        w.case.matches.append(Match("let" if as_let else "matches!", [events, [other]], [Site(other)], required=False))
        place, log = mark(other), f"log_hit(match {value} {{ {chosen.selectors(events)}_ => {other} }}); {log}"
    if as_let:
        # `let … else` needs the parentheses.
        chosen = replace(chosen, frame=f"({chosen.frame})") if place and scope.piece == "let-else" else chosen
        twin = f"let {chosen} = ({{ {log}; {value} }})"
        return Node("leaf", text=f"{place}let {chosen} = {value}", twin=twin, aliases=("*",))
    return Node("leaf", text=f"{place}matches!({value}, {chosen})", twin=f"({{ {log} }})")
