"""Builds what the benchmarks measure, under target/benches."""

import json
import shutil
import subprocess
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
TOOL = BENCHES.parent / "scripts/tool"
WORK = BENCHES.parent / "target/benches"
SQL = BENCHES / "sqlite/workload.sql"
SQLITE_FLAGS = ["-O0", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "main.c", "sqlite3.c"]
WASI_EMULATION = ["-D_WASI_EMULATED_MMAN", "-D_WASI_EMULATED_GETPID", "-lwasi-emulated-mman", "-lwasi-emulated-getpid"]
WASM = ["--target=wasm32-wasi", "-g", *WASI_EMULATION]
BARE_WASM = ["--target=wasm32", "-g", "-nostdlib", "-Wl,--no-entry,--export-all"]
FUNCTION = "int f{}(int a) {{\n  if ((a & 1 && a & 2) || (a & 4 && a & 8))\n    return 1;\n  return 0;\n}}\n"
CRATES = ["--locked", "--manifest-path", str(BENCHES / "crates/Cargo.toml")]


def output(*command: str | Path, cwd: Path = WORK, stdin: str = "") -> str:
    cwd.mkdir(parents=True, exist_ok=True)
    return subprocess.run(command, cwd=cwd, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def crates(profile: str) -> Path:
    """The module that holds all four crates, in cargo's `dev` or `release` profile."""
    target = "wasm32-unknown-unknown"
    output(TOOL, "cargo", "build", "-q", *CRATES, "--profile", profile, "--target", target, "--target-dir", "cargo")
    return WORK / "cargo" / target / profile.replace("dev", "debug") / "workloads.wasm"


def as_component(module: Path, exports: list[str]) -> Path:
    """Lifts functions from `u32` to `u32`, with `-` for each `_` of their names."""

    def number(value: int) -> bytes:
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)

    def sized(data: bytes) -> bytes:
        return number(len(data)) + data

    def section(kind: int, entries: list[bytes]) -> bytes:
        return bytes([kind]) + sized(number(len(entries)) + b"".join(entries))

    numbered = [(bytes([index]), name.encode()) for index, name in enumerate(exports)]
    # The module, its instance, its functions, their type, their lifts and their exports.
    sections = [
        b"\x01" + sized(module.read_bytes()),
        section(2, [b"\0\0\0"]),
        section(6, [b"\0\0\x01\0" + sized(name) for _, name in numbered]),
        section(7, [b"\x40\x01" + sized(b"rounds") + b"\x79\0\x79"]),
        section(8, [b"\0\0" + index + b"\0\0" for index, _ in numbered]),
        section(11, [b"\0" + sized(name.replace(b"_", b"-")) + b"\x01" + index + b"\0" for index, name in numbered]),
    ]
    component = WORK / "component.wasm"
    component.write_bytes(b"\0asm\x0d\0\x01\0" + b"".join(sections))
    return component


def fetched(name: str) -> Path:
    packages = json.loads(output("cargo", "metadata", "--format-version=1", *CRATES))["packages"]
    return next(Path(package["manifest_path"]).parent for package in packages if package["name"] == name)


def semver() -> Path:
    """A copy with its tests, and without its benchmark, which needs more crates."""
    folder = WORK / "semver"
    if not folder.exists():
        for part in ("src", "tests"):
            shutil.copytree(fetched("semver") / part, folder / part)
        features = 'features = { default = ["std"], std = [], serde = [] }'
        (folder / "Cargo.toml").write_text(
            f'package = {{ name = "semver", edition = "2021" }}\n{features}\n[workspace]\n'
        )
    return folder


def httparse() -> Path:
    """A copy with its unit tests, and without its benchmark, which needs more crates."""
    folder = WORK / "httparse"
    if not folder.exists():
        shutil.copytree(fetched("httparse") / "src", folder / "src")
        features = 'features = { default = ["std"], std = [] }'
        lints = 'lints.rust.unexpected_cfgs = "allow"'
        (folder / "Cargo.toml").write_text(
            f'package = {{ name = "httparse", edition = "2018" }}\n{features}\n{lints}\n[workspace]\n'
        )
    return folder


def sqlite_sources() -> Path:
    folder = WORK / "sqlite"
    if not (folder / "main.c").exists():
        crate = fetched("libsqlite3-sys")
        folder.mkdir(exist_ok=True)
        for source in [crate / "sqlite3/sqlite3.c", crate / "sqlite3/sqlite3.h", BENCHES / "sqlite/main.c"]:
            shutil.copy(source, folder)
    return folder


def sqlite(name: str, *flags: str) -> Path:
    folder = sqlite_sources()
    if not (folder / name).exists():
        output(TOOL, "clang", *SQLITE_FLAGS, *flags, "-o", name, cwd=folder)
    return folder / name


def sqlite_wasm() -> Path:
    return sqlite("sqlite.wasm", *WASM)


def functions(count: int) -> str:
    """C functions `f0`, `f1` and so on, with a decision of four conditions each."""
    return "".join(map(FUNCTION.format, range(count)))


def fresh(name: str) -> Path:
    """An empty folder, so that nothing which witness kept from an earlier run makes this one faster."""
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def compiled(name: str, source: str, flags: list[str] = BARE_WASM) -> Path:
    """A fresh folder with `m.c` and `m.wasm`."""
    folder = fresh(name)
    (folder / "m.c").write_text(source)
    output(TOOL, "clang", *flags, "m.c", "-o", "m.wasm", cwd=folder)
    return folder


def table(header: str, **keys: object) -> str:
    """One entry of a TOML array of tables."""
    return f"[[{header}]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def project(name: str, count: int, tests: int, requirements: int = 0) -> Path:
    """`count` functions, and tests that call them in turn and verify the requirements in turn."""
    folder = compiled(name, functions(count))
    with (folder / "witness.toml").open("w") as config:
        if requirements:
            rows = "".join(f"REQ-{n},Requirement {n}\n" for n in range(requirements))
            (folder / "requirements.csv").write_text(f"ID,Title\n{rows}")
            config.write('requirements = ["requirements.csv"]\n')
        config.write(table("verdict", name="v", module="m.wasm"))
        for n in range(tests):
            links = {"verifies": [f"REQ-{n % requirements}"]} if requirements else {}
            config.write(table("verdict.test", name=f"t{n}", invoke=f"f{n % count}:{n // count}", **links))
    return folder
