"""Compiles a program and its twin, and has witness measure the program."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generate.cases import DEFINES
from generate.layout import file_name
from markup import as_plain, as_twin
from model import END_OF_TEST, Program, Test

CLANG = os.environ.get("WASM_CLANG", "clang-19")
RUSTC = os.environ.get("WASM_RUSTC", "rustc")
RUNTIME = Path(__file__).parent / "runtime"
RUST = [RUSTC, "--edition=2024", "--cap-lints=allow", '--cfg=feature="on"', "-Cpanic=abort", "-Cdebug-assertions=on"]
RUST_WASM = [*RUST, "--target=wasm32-unknown-unknown", "-g"]

Json = dict[str, Any]


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Options:
    witness: str
    language: str
    # Whether it is compiled through `witness cc` or `witness rustc`.
    cc: bool
    # Whether the optimised unit goes through unoptimised code generation at link time.
    lto: bool = False

    @property
    def clang(self) -> list[str]:
        cpp = ["--driver-mode=g++", "-std=c++20", "-fno-exceptions"]
        return [CLANG, *(cpp if self.language == "cpp" else []), "-w"]


def run(command: Sequence[str], folder: Path) -> bytes:
    """Also adds the command to `commands.sh`, which then repeats all that was done in the folder."""
    with (folder / "commands.sh").open("a") as script:
        print(shlex.join(command), file=script)
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False, timeout=900)
    if done.returncode:
        said = done.stderr.decode(errors="replace")[:3000]
        raise CommandFailed(f"`{shlex.join(command)[:200]}` ended with {done.returncode} in {folder}:\n{said}")
    return done.stdout


def write_sources(program: Program, options: Options, folder: Path, twin: bool) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, text in program.files.items():
        (folder / name).write_text(as_twin(text) if twin else as_plain(text))
    if options.language == "rust":
        shutil.copy(RUNTIME / "foreign.rs", folder)
    for stem in ["support", "log"] if twin else ["support"]:
        shutil.copy(RUNTIME / f"{stem}.{'rs' if options.language == 'rust' else 'h'}", folder)


def compile_unit(options: Options, unit: str) -> list[str]:
    defines = [f"-D{name}={value}" for name, value in DEFINES[unit].items()]
    return [*options.clang, *defines, "-c", file_name(options.language, unit), "-o", f"{unit}.o"]


def run_twin(program: Program, options: Options, folder: Path) -> bytes:
    """The log of all tests, each followed by END_OF_TEST."""
    write_sources(program, options, folder, twin=True)
    if options.language == "rust":
        calls = "".join(f"{t.entry.unit}::{t.entry.name}{t.arguments}; end();\n" for t in program.tests)
        modules = "".join(f"mod {name};\n" for name in ["log", "support", *DEFINES])
        end = f"fn end() {{ log::log_word({END_OF_TEST}); }}\n"
        (folder / "main.rs").write_text(f"{modules}{end}fn main() {{\n{calls}log::print_log();\n}}\n")
        run([*RUST, "--cfg=twin", "-Coverflow-checks=off", "-Ccodegen-units=1", "main.rs", "-o", "twin"], folder)
    else:
        declared = "".join(f"int {test.entry.name}(int, int, int, int, int, int);\n" for test in program.tests)
        calls = "".join(f"{test.entry.name}{test.arguments}; end();\n" for test in program.tests)
        end = f"static void end(void) {{ log_word({END_OF_TEST}); }}\n"
        (folder / "main.c").write_text(f'#include "log.h"\n{declared}{end}int main(void) {{\n{calls}}}\n')
        for unit in DEFINES:
            run([*compile_unit(options, unit), "-include", "log.h"], folder)
        run([CLANG, "-c", "main.c"], folder)
        run([*options.clang, "main.o", *(f"{unit}.o" for unit in DEFINES), "-o", "twin"], folder)
    return run(["./twin"], folder)


def wasm_clang(options: Options, command: list[str]) -> list[str]:
    return [*([options.witness, "cc"] if options.cc else []), *command, "--target=wasm32-wasi", "-g"]


def wasm_rustc(options: Options) -> list[str]:
    return [*([options.witness, "rustc"] if options.cc else []), *RUST_WASM, "-L.", "--extern=foreign=libforeign.rlib"]


def compile_plain(program: Program, options: Options, folder: Path) -> None:
    """Does all that does not depend on the tests."""
    write_sources(program, options, folder, twin=False)
    if options.language == "rust":
        (folder / "optimised.rs").write_text("#![no_std]\nmod support;\npub mod fast;\n")
        run([*RUST_WASM, "--crate-type=rlib", "foreign.rs"], folder)
        run([*wasm_rustc(options), "--crate-type=rlib", "-Copt-level=2", "optimised.rs"], folder)
        return
    for unit in DEFINES:
        level = ["-O2", *(["-flto"] if options.lto else [])] if unit == "fast" else []
        run(wasm_clang(options, [*compile_unit(options, unit), *level]), folder)


def link(tests: Sequence[Test], options: Options, folder: Path, module: str) -> None:
    """Exports only what the tests call, so that the linker drops the rest."""
    entries = dict.fromkeys(test.entry for test in tests)
    if options.language == "rust":
        text = "#![no_std]\nmod one;\nmod support;\nmod two;\nuse optimised::fast;\n#[panic_handler]\n"
        text += "fn panic(_: &core::panic::PanicInfo) -> ! { core::arch::wasm32::unreachable() }\n"
        for entry in entries:
            text += f'#[unsafe(no_mangle)]\nextern "C" fn {entry.name}(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32)'
            text += f" -> i32 {{ {entry.unit}::{entry.name}(a, b, c, d, e, f) }}\n"
        (folder / f"{module}.rs").write_text(text)
        flags = ["--crate-type=cdylib", "--extern=optimised=liboptimised.rlib", *(["-Clto"] if options.lto else [])]
        run([*wasm_rustc(options), *flags, f"{module}.rs", "-o", f"{module}.wasm"], folder)
    else:
        flags = ["-mexec-model=reactor", "-Wl,--no-entry,--lto-O0", *(f"-Wl,--export={e.name}" for e in entries)]
        objects = [f"{unit}.o" for unit in DEFINES]
        run(wasm_clang(options, [*options.clang, *flags, *objects, "-o", f"{module}.wasm"]), folder)


def measure(tests: Sequence[Test], options: Options, folder: Path, module: str) -> Json:
    link(tests, options, folder, module)
    probed, recorded = f"{module}.probed.wasm", f"{module}.run.json"
    calls = [f"--invoke-with-args={test}" for test in tests]
    run([options.witness, "instrument", f"{module}.wasm", "-o", probed], folder)
    run([options.witness, "run", probed, "--no-cache", "--jobs=1", *calls, "-o", recorded], folder)
    report = run([options.witness, "report", "--input", recorded, "--format", "mcdc-json"], folder)
    (folder / f"{module}.report.json").write_bytes(report)
    parsed: Json = json.loads(report)
    return parsed
