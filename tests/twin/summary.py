"""What a run prints."""

from collections import Counter
from collections.abc import Sequence

from check.audit import Finding, Results
from generate.layout import write_program
from markup import as_plain
from model import Recipe

SEVERITIES = ("overstated", "understated", "given up")


def commonest(counts: Counter[str], limit: int = 8) -> str:
    rest = f", and {len(counts) - limit} more" if len(counts) > limit else ""
    return ", ".join(f"{name} {count}" for name, count in counts.most_common(limit)) + rest


def print_counts(results: Results) -> None:
    totals = Counter[str]()
    for (what, _), count in results.checked.items():
        totals[what] += count
    print(f"Checked: {commonest(totals, len(totals))}.")
    for severity in SEVERITIES:
        found = [finding for finding in results.findings if finding.severity == severity]
        print(f"\n{severity.capitalize()}: {len(found)}")
        for claim, count in Counter(finding.claim for finding in found).most_common():
            print(f"  {count:6}  {claim}\n{'':10}{commonest(Counter(f.piece for f in found if f.claim == claim))}")

    # A piece is where a decision stands and, after a `+`, its unusual condition. Each has its own share.
    made, reshaped = Counter[str](), Counter[str]()
    for (what, piece), count in results.checked.items():
        made.update(dict.fromkeys(piece.split("+"), count if what == "decisions" else 0))
    lost = [finding for finding in results.findings if finding.claim.startswith("reshaped")]
    reshaped.update(name for finding in lost for name in finding.piece.split("+"))
    total = max(totals["decisions"], 1)
    print(f"\nReshaped: {len(lost)} of {totals['decisions']} unoptimised decisions, {len(lost) / total:.2%}")
    for claim, count in Counter(finding.claim for finding in lost).most_common():
        print(f"  {count / total:7.2%}  {claim.removeprefix('reshaped: ')}")
    print("By piece:")
    for name in sorted(reshaped, key=lambda name: -reshaped[name] / made[name]):
        print(f"  {reshaped[name] / made[name]:7.2%}  {name} ({reshaped[name]} of {made[name]})")


def example(language: str, recipe: Recipe, findings: Sequence[Finding]) -> str:
    """A case by itself, with the lines of its findings pointed out, and its tests."""
    program, lines = write_program(language, [recipe]), []
    for name, text in program.files.items():
        numbered = [(n, line) for n, line in enumerate(as_plain(text).splitlines(), 1) if (name, n) in program.case_at][
            1:
        ]
        lines += [f"{name}:"] if numbered else []
        lines += [f"{'>' if any(f.place == (name, n) for f in findings) else ' '} {n:3} {line}" for n, line in numbered]
    lines.append("tests: " + " ".join(map(str, program.cases[0].tests)))
    lines.append("fewer tests: " + " ".join(str(test) for test in program.cases[0].tests if test.kept))
    lines += [f"{finding.place[0]}:{finding.place[1]}: {finding.detail or finding.claim}" for finding in findings]
    return "\n".join(lines)
