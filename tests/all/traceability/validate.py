"""Validates every JSON, YAML and TOML file under the given paths against its schema."""

import base64
import json
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]
from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

SCHEMAS = Path(__file__).parents[3] / "schemas"
READERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
}
# Any other file has the name of its schema.
BY_FILE = {
    "traceability-matrix.json": "matrix",
    "witness-coverage-evidence.yaml": "rivet-evidence",
    "witness-timings.json": "timings",
    "witness.toml": "config",
}
BY_PREDICATE = {
    "https://in-toto.io/attestation/test-result/v0.1": "statement-test-result",
    "https://pulseengine.eu/witness-coverage/v1": "statement-coverage",
    "https://pulseengine.eu/witness-index/v1": "statement-totals",
    "https://pulseengine.eu/witness-mcdc/v1": "statement-mcdc",
}


def documents(file: Path) -> Iterator[tuple[str, Any]]:
    """What a file holds, each with the name of its schema."""
    document = READERS[file.suffix](file.read_text(encoding="utf-8"))
    if file.name.endswith(".dsse.json"):
        yield "envelope", document
        document = json.loads(base64.b64decode(document["payload"]))
    if "predicateType" in document:
        yield BY_PREDICATE[document["predicateType"]], document
    else:
        yield BY_FILE.get(file.name, file.stem), document


def main(paths: list[Path]) -> int:
    validators = {}
    for stored in SCHEMAS.glob("*.schema.json"):
        schema = json.loads(stored.read_text(encoding="utf-8"))
        Draft202012Validator.check_schema(schema)
        validators[stored.name.split(".")[0]] = Draft202012Validator(schema)
    found = [file for path in paths for file in [path, *path.rglob("*")]]
    files = [file for file in found if file.suffix in READERS and "sources" not in file.parts]
    unused, errors = set(validators), 0
    for file in files:
        for name, document in documents(file):
            unused.discard(name)
            for error in validators[name].iter_errors(document):
                errors += 1
                print(f"{file}: {error.json_path}: {error.message:.300}")
    print(f"{len(files)} files; unused schemas: {', '.join(sorted(unused)) or 'none'}")
    return 1 if errors or not files else 0


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
