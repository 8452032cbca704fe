"""What the generator knows about a program: its obligations, and the events that stand for them."""

from __future__ import annotations

from dataclasses import dataclass, field

from logic import Node

# The twin logs 32-bit words. Those below COPIES name the copy that runs next, and the rest are `2 * event + value`.
COPIES = 8
END_OF_TEST = 8
FIRST_EVENT = 5

Place = tuple[str, int]


@dataclass(frozen=True)
class Site:
    """A marked place where a report may list something. At a macro's use, it is one copy with its arguments."""

    mark: int
    copy: int | None = None
    arguments: tuple[tuple[str, str], ...] = ()


@dataclass(eq=False)
class Item:
    """A statement, a function or a call."""

    kind: str
    piece: str
    mark: int
    event: int
    # Whether a report must list it when it did not run. What a macro's body holds need not be listed apart.
    required: bool
    # Whether it holds statements that the twin does not log at this line, as the use of a macro does.
    expands: bool = False
    # Whether it is sure to be a line of code, as `break;` is not.
    assigns: bool = False


@dataclass(eq=False)
class Decision:
    piece: str
    root: Node
    # The first is where it is written.
    sites: list[Site]
    # The event of its outcome.
    event: int
    in_macro: bool
    # Whether its code differs between the copies, so that a pair must lie within one.
    varies: bool
    # A part of it may be reported at any of the lines that it is written on.
    lines: int = 1


@dataclass(eq=False)
class Match:
    """A `match`, a `switch`, or a pattern with alternatives."""

    piece: str
    # The event of each alternative of each arm.
    arms: list[list[int]]
    sites: list[Site]
    required: bool


@dataclass(frozen=True)
class Entry:
    """A function that tests call."""

    name: str
    unit: str
    # Where a macro makes it.
    made_at: int | None = None


@dataclass(frozen=True)
class Test:
    entry: Entry
    arguments: tuple[int, ...]
    # Whether the second, smaller suite has it too.
    kept: bool

    def __str__(self) -> str:
        return f"{self.entry.name}:{','.join(map(str, self.arguments))}"


# Every suite has this test of a function outside the cases, so that none is empty.
IDLE = Test(Entry("idle", "one"), (0,) * 6, kept=True)


@dataclass(frozen=True)
class Recipe:
    """All that is needed to generate one case again, perhaps without some of its parts."""

    seed: int
    omitted: frozenset[int] = frozenset()


@dataclass(eq=False)
class Case:
    """A function, with the macros, types and functions that only it uses."""

    recipe: Recipe
    shape: str = ""
    optimised: bool = False
    # Whether it has constants or conditional compilation, which may configure some of it out.
    configurable: bool = False
    # The lines that it adds to each unit.
    units: dict[str, list[str]] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    # Marks of lines where only the compiler branches.
    generated: list[int] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    # The statements and tests that a recipe can omit.
    parts: list[int] = field(default_factory=list)


@dataclass
class Program:
    cases: list[Case]
    # The marked-up text of each file.
    files: dict[str, str] = field(default_factory=dict)
    places: dict[int, Place] = field(default_factory=dict)
    case_at: dict[Place, Case] = field(default_factory=dict)
    # The statement or function that must have begun if a line ran.
    owners: dict[Place, Item] = field(default_factory=dict)

    @property
    def tests(self) -> list[Test]:
        return [*(test for case in self.cases for test in case.tests), IDLE]
