//! The archive holds what a test opened or a compiler read, and nothing else.

use super::*;
use crate::support::repository;

const SECRET: &str = "made-up-secret";

/// Exits with the size of `.env` in its first folder, which it does not open, or with 99.
const STAT: &str = r#"(module
  (import "wasi_snapshot_preview1" "path_filestat_get" (func $stat (param i32 i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) ".env")
  (func (export "_start")
    (if (call $stat (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 4) (i32.const 64))
      (then (call $exit (i32.const 99))))
    (call $exit (i32.load (i32.const 96)))))"#;

/// The files of the archive that hold `text`.
pub fn holding(project: &Scratch, text: &str) -> Vec<String> {
    let files = witness_verify::archive::unpack(&bytes(project, ARCHIVE)).unwrap().into_iter();
    files.filter(|(_, bytes)| memchr::memmem::find(bytes, text.as_bytes()).is_some()).map(|(path, _)| path).collect()
}

#[track_caller]
fn hides(project: &Scratch, texts: &[&str]) {
    for text in texts {
        assert_eq!(holding(project, text), [""; 0], "{text}");
    }
}

fn tool_command(name: &str) -> String {
    format!("{} {name}", repository().join("scripts/tool").display())
}

#[test]
fn a_file_that_no_test_opened_leaves_no_trace() {
    let project = project(CAT_VERDICT);
    suite(&project, &[]).ok();
    let without = bytes(&project, ARCHIVE);
    project.write("data/.env", SECRET).write("data/keys/release.key", bytes(&project, "key"));
    suite(&project, &[]).ok();
    assert!(bytes(&project, ARCHIVE) == without);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
fn a_test_that_asks_about_a_file_replays_without_its_contents() {
    let test = format!("test = [{{ name = 'size', args = [], expect = {} }}]", SECRET.len());
    let project = project(&format!("[[verdict]]\nname = 'stat'\nmodule = 'stat.wasm'\ndirs = ['data']\n{test}"));
    project.wat("stat.wasm", STAT).write("data/.env", SECRET);
    suite(&project, &[]).ok();
    hides(&project, &[SECRET, &witness_core::model::sha256_hex(SECRET)]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn no_test_sees_what_an_earlier_one_did_to_its_folder() {
    let source = r#"#include <fcntl.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/stat.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
          struct stat found;
          if (stat("data/in.txt", &found) || found.st_size != 5 || found.st_mtime || !access("data/new", F_OK)) return 1;
          switch (atoi(argv[1])) {
          case 1: return write(open("data/in.txt", O_WRONLY | O_APPEND), "!", 1) != 1;
          case 2: return open("data/in.txt", O_RDONLY | O_TRUNC) < 0 && 0;
          case 3: return open("data/new", O_RDONLY | O_CREAT) < 0;
          case 4: return unlink("data/in.txt");
          case 5: return rename("data/in.txt", "data/new");
          case 6: return mkdir("data/new", 0);
          case 7: return symlink("in.txt", "data/new");
          case 8: return link("data/in.txt", "data/new");
          case 9: return utimensat(AT_FDCWD, "data/in.txt", NULL, 0);
          case 10: return futimens(open("data/in.txt", O_RDONLY), NULL) && 0;
          default: return open("data/in.txt", O_RDONLY) < 0;
          }
        }"#;
    let tests = (1..=10).flat_map(|change| [0, change]).chain([0]).enumerate();
    let tests: Vec<String> = tests.map(|(n, change)| format!("{{ name = 't{n}', args = ['{change}'] }}")).collect();
    let build = format!("{} --target=wasm32-wasi -g m.c -o m.wasm", tool_command("clang"));
    let keys = format!("module = 'm.wasm'\nbuild = '{build}'\ndirs = ['data']\ntest = [{}]", tests.join(", "));
    let project = project(&format!("[[verdict]]\nname = 'v'\n{keys}"));
    project.write("m.c", source).write("data/in.txt", "hello");
    suite(&project, &["--jobs=1"]).ok();
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
fn shards_that_open_different_files_join_into_the_archive_of_one_run() {
    let tests = "test = [{ name = 'a', args = [], dirs = ['data'], expect = 5 }, \
                 { name = 'b', args = [], dirs = ['other'], expect = 3 }]";
    let project = project(&format!("[[verdict]]\nname = 'cat'\nmodule = 'cat.wasm'\n{tests}"));
    project.write("other/in.txt", "bye").write("other/.env", SECRET);
    for shard in ["--shard=1/2", "--shard=2/2"] {
        suite(&project, &[shard, "--out=parts"]).ok();
    }
    suite(&project, &["--from-shards=parts", "--out=joined"]).ok();
    suite(&project, &[]).ok();
    assert!(bytes(&project, ARCHIVE) == bytes(&project, "joined/compliance-evidence.tar.gz"));
}

#[test]
#[cfg(unix)]
fn a_link_is_followed_only_within_the_project() {
    let (project, outside) = (project(CAT_VERDICT), Scratch::new());
    let link_to = |target: &Path| {
        std::fs::remove_file(project.path("data/in.txt")).unwrap();
        std::os::unix::fs::symlink(target, project.path("data/in.txt")).unwrap();
    };
    link_to(&project.write("shared.txt", "hello").path("shared.txt"));
    suite(&project, &[]).ok();
    link_to(&outside.write("notes.txt", SECRET).path("notes.txt"));
    suite(&project, &[]).exits(3).says("a link that leads out of the project");
    hides(&project, &[SECRET]);
}

#[test]
fn run_gives_a_copy_of_a_folder() {
    let project = project("");
    project.witness(&["instrument", "cat.wasm", "-o", "p.wasm"]).ok();
    project.witness(&["run", "p.wasm", "--call-start", "--dir=data", "--expect-status=5"]).ok().says("hello");
    assert_eq!(project.read("data/in.txt"), "hello");
}

#[test]
#[ignore = "needs clang and cmake"]
fn a_ctest_test_brings_the_file_that_it_opens_and_no_value_from_the_environment() {
    const LISTS: &str = r#"cmake_minimum_required(VERSION 3.22)
project(p C)
enable_testing()
add_executable(t t.c)
add_test(NAME t COMMAND t ${CMAKE_SOURCE_DIR}/vectors.txt --key=$ENV{KEY})
set_tests_properties(t PROPERTIES ENVIRONMENT "MODE=strict;AUTH=Bearer $ENV{TOKEN}")
"#;
    const TEST: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(int count, char **args) {
    puts(getenv("AUTH") + 7);
    if (fgetc(fopen(args[1], "r")) != '1') return 1;
    return CHECK;
}
"#;
    let project = project("");
    project.tool("clang", &["--version"]).ok();
    let (cmake, clang) = (tool_command("cmake"), Ran::of(tool("--path").arg("clang")).ok().stdout);
    let build = format!(
        "{cmake} -B b -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER={} -DCMAKE_C_COMPILER_TARGET=wasm32-wasi \
         -DCMAKE_BUILD_TYPE=Debug && {cmake} --build b --clean-first",
        clang.trim()
    );
    project.write("witness.toml", format!("[[verdict]]\nname = 'c'\nctest = 'b'\nbuild = '{build}'"));
    project.write("CMakeLists.txt", LISTS).write("vectors.txt", "1").write(".env", SECRET);
    let run = |check: &str| {
        project.write("t.c", TEST.replace("CHECK", check));
        Ran::of(suite_command(&project, &[]).env("TOKEN", "zq81tokenvalue").env("KEY", "xk42keyvalue")).ok();
    };
    let secrets = [SECRET, "zq81tokenvalue", "xk42keyvalue"];
    run("0");
    hides(&project, &secrets);
    assert_eq!(holding(&project, "\"MODE\":\"strict\""), ["c/replay/plan.json"]);
    verify(&project, ARCHIVE, &["--replay"]).ok();

    // The values are in the build folder, and no longer in the environment.
    suite(&project, &["--no-build"]).ok();
    hides(&project, &secrets);

    run("getenv(\"AUTH\")[7] != 'z'");
    verify(&project, ARCHIVE, &["--replay"]).exits(1).says("INCOMPLETE").says("a value from the build's environment");
}

const LIBRARY: &str = "int seal(int);
int is_leap(unsigned year) {
    int gain = 31337 * seal(year + 4242);
    if (year % 4 == 0) return gain + 2718;
    return 0;
}
";

fn compiled(top: &str, flags: &str, keys: &str) -> Scratch {
    let sources = "leap.c vendor/attestation.c vendor/self_test.c tests/main.c";
    let build = format!("{} --target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g {flags}", tool_command("clang"));
    let project = project(&format!(
        "{top}\n{}",
        leap_verdict(&format!("build = '{build} {sources} -o leap.wasm'\n{keys}"), &[2001])
    ));
    project.write("leap.c", LIBRARY).write("vendor/attestation.c", "int seal(int a) { return a * 1618; }\n");
    project.write("vendor/self_test.c", "int check(int a) { return a * 1414; }\n");
    project.write("tests/main.c", "int drive(int a) { return a * 1732; }\n");
    suite(&project, &[]).ok();
    project
}

#[test]
#[ignore = "needs clang"]
fn of_the_files_out_of_scope_only_tests_are_archived() {
    let project = compiled("", "", "exclude = ['vendor/**', 'tests/**']");
    hides(&project, &["a * 1618", "a * 1414"]);
    assert_eq!(holding(&project, "a * 1732"), ["leap/replay/tests/tests/main.c"]);
    hides(&compiled("", "", "include = ['leap.c']"), &["a * 1618", "a * 1414"]);
    hides(&compiled("", "", "exclude = ['vendor/self_test.c']"), &["a * 1414"]);
}

#[test]
#[ignore = "needs clang"]
fn omitted_sources_leave_only_the_text_of_decisions() {
    for flags in ["-O0", "-O1"] {
        let project = compiled("omit_sources = true", flags, "");
        hides(&project, &["31337 *", "+ 4242", "+ 2718", "a * 1618", "a * 1732"]);
        assert!(holding(&project, "year % 4 == 0").contains(&"leap/report.json".to_owned()));
        verify(&project, ARCHIVE, &["--check-content"]).ok();
    }
}

#[test]
#[ignore = "needs clang"]
fn readable_files_do_not_name_the_folder_of_the_project() {
    let project = compiled("", "", "");
    // The module's debug information has the folder, and replay needs to know what it stands for.
    let folder = project.root().file_name().unwrap().to_str().unwrap();
    assert_eq!(holding(&project, folder), ["leap/manifest.json", "leap/source.wasm"]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
#[ignore = "needs clang"]
fn a_file_is_archived_however_a_test_comes_to_read_it() {
    const TEST: &str = r#"#include <dirent.h>
#include <stdio.h>
#include <string.h>
static int first(const char *path) { return fgetc(fopen(path, "r")); }
int main(int count, char **args) {
    if (!strcmp(args[1], "removes")) return first("d/a") + remove("d/a") - 'a';
    if (!strcmp(args[1], "renames")) return rename("d/b", "d/new") + first("d/new") - 'b';
    if (!strcmp(args[1], "appends")) { FILE *f = fopen("d/c", "a"); fputs("!", f); fclose(f); return first("d/c") - 'c'; }
    if (!strcmp(args[1], "replaces")) return fclose(fopen("d/.env", "w")) + (first("d/.env") != EOF);
    if (!strcmp(args[1], "creates")) return !fopen("d/empty/out", "w");
    int entries = 0;
    for (DIR *folder = opendir("d"); readdir(folder);) entries++;
    return entries != 7;
}
"#;
    let names = ["removes", "renames", "appends", "replaces", "creates", "lists"];
    let project = project("");
    project.write("t.c", TEST).tool("clang", &["--target=wasm32-wasi", "-g", "t.c", "-o", "m.wasm"]).ok();
    project.write("d/a", "a-input").write("d/b", "b-input").write("d/c", "c-input").write("d/.env", SECRET);
    std::fs::create_dir(project.path("d/empty")).unwrap();
    let verdict = |name| {
        format!(
            "[[verdict]]\nname = '{name}'\nmodule = 'm.wasm'\ndirs = ['d']\ntest = [{{ name = 't', args = ['{name}'] }}]\n"
        )
    };
    suite(project.write("witness.toml", names.map(verdict).concat()), &[]).ok();
    hides(&project, &[SECRET]);
    for (text, reader) in ["a-input", "b-input", "c-input"].iter().zip(names) {
        assert_eq!(
            holding(&project, text),
            [format!("{reader}/replay/inputs/{}", witness_core::model::sha256_hex(text))]
        );
    }
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
fn a_component_brings_the_file_that_it_opens() {
    use wasi_preview1_component_adapter_provider as adapters;
    // The adapter reports only success or failure.
    let module = wat::parse_str(CAT.replace("(call $exit (i32.load (i32.const 4)))", "")).unwrap();
    let (name, adapter) =
        (adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapters::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER);
    let component =
        wit_component::ComponentEncoder::default().module(&module).unwrap().adapter(name, adapter).unwrap().encode();
    let project = project(&CAT_VERDICT.replace("expect = 5, ", ""));
    project.write("cat.wasm", component.unwrap()).write("data/.env", SECRET);
    suite(&project, &[]).ok();
    hides(&project, &[SECRET, ".env"]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
}

#[test]
fn a_secret_that_the_build_compiled_in_stops_the_run() {
    let variables = [
        ("API_TOKEN", "made-up-value", true),
        ("wifi_psk", "made up value", true),
        ("SEED", "x-Made0Up0Value0Of0Many0Bytes", true),
        ("DATABASE", "postgres://me:made-up@127.0.0.1/db", true),
        ("VERSION", "v1.2.0-made-up", false),
        ("COMMIT", "3f1c2a9d0b7e4c5a8f6d1e2b3c4a5d6e7f8091a2", false),
        ("DB_PASSWORD", "postgres", false),
    ];
    for (name, value, is_secret) in variables {
        let project = project(&leap_verdict("", &YEARS));
        project.wat("leap.wasm", &LEAP.replacen("(module", &format!("(module (memory 1) (data \"{value}\")"), 1));
        let run = |flags: &[&str]| Ran::of(suite_command(&project, flags).env(name, value));
        if is_secret {
            for flags in [&[][..], &["--shard=1/2"]] {
                let refused = run(flags).exits(1).says(&format!("its module holds the value of ${name}"));
                assert!(!refused.stderr.contains(value));
            }
            assert!(!project.path(ARCHIVE).exists() && !project.path("witness-output/shard-1-of-2.witness").exists());
            project.write("witness.toml", format!("public_env = ['{name}']\n{}", leap_verdict("", &YEARS)));
        }
        run(&[]).ok();
    }
}
