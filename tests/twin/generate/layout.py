"""Puts cases into files, and finds the line of each mark."""

from collections.abc import Sequence
from itertools import count

from markup import MARK, marked_plain
from model import FIRST_EVENT, IDLE, Item, Program, Recipe

from generate.cases import write_case

EXTENSIONS = {"c": "c", "cpp": "cpp", "rust": "rs"}
IDLE_FUNCTIONS = {
    "c": "int idle(int a, int b, int c, int d, int e, int f) { return a > 0 && b > 0; }",
    "cpp": 'extern "C" int idle(int a, int b, int, int, int, int) { return a > 0 && b > 0; }',
    "rust": "pub fn idle(a: i32, b: i32, _: i32, _: i32, _: i32, _: i32) -> i32 { (a > 0 && b > 0) as i32 }",
}


def file_name(language: str, unit: str) -> str:
    return "shared.h" if unit == "shared" else f"{unit}.{EXTENSIONS[language]}"


def opening(language: str, unit: str) -> str:
    if language != "rust":
        return '#include "support.h"\n' if unit == "shared" else '#include "shared.h"\n'
    return "use crate::support::*;\n"


def write_program(language: str, recipes: Sequence[Recipe]) -> Program:
    numbers = count(FIRST_EVENT)
    program = Program([write_case(language, recipe, numbers) for recipe in recipes])
    for unit in ["one", "two", "fast", *([] if language == "rust" else ["shared"])]:
        name, texts, line = file_name(language, unit), [opening(language, unit)], 2
        for case in program.cases:
            if unit not in case.units:
                continue
            texts.append("\n".join(["", *case.units[unit], ""]))
            lines = marked_plain(texts[-1]).splitlines()
            program.case_at |= {(name, line + offset): case for offset in range(len(lines))}
            locate(program, name, line, lines, {item.mark: item for item in case.items if item.kind != "call"})
            line += len(lines)
        program.files[name] = "".join(texts) + (f"\n{IDLE_FUNCTIONS[language]}\n" if unit == IDLE.entry.unit else "")
    return program


def locate(program: Program, name: str, first: int, lines: list[str], items: dict[int, Item]) -> None:
    """A line belongs to the item that starts it, or else to the one around it, which indentation shows."""
    around: list[tuple[int, Item]] = []
    for number, line in enumerate(lines, first):
        program.places |= {int(mark): (name, number) for mark in MARK.findall(line)}
        text = line.lstrip()
        depth = len(line) - len(text)
        while around and around[-1][0] >= depth + text.startswith(("}", "#if", "#endif")):
            around.pop()
        if (start := MARK.match(text)) and int(start[1]) in items:
            around.append((depth, items[int(start[1])]))
        if around and not text.startswith(("#if", "#else", "#endif")):
            program.owners[name, number] = around[-1][1]
