//! The evidence says which commit, crate and lockfile it is about.

use serde_json::json;
use witness_core::model::sha256_hex;

use super::archived::holding;
use super::*;
use crate::support::repository;

const REMOTE: &str = "https://github.com/acme/brakes";

fn checkout() -> (Scratch, String) {
    let project = project(&(leap_verdict("gate.mcdc = 100", &YEARS) + CAT_VERDICT));
    let commit = project.write("README.md", "Brakes\n").commit();
    project.git(&["remote", "add", "origin", &format!("{REMOTE}.git")]);
    (project, commit)
}

fn signed(project: &Scratch) -> Value {
    verify(project, ARCHIVE, &["--check-content", "--format=json"]).json()["provenance"].clone()
}

fn clone_of(original: &Scratch) -> Scratch {
    let clone = Scratch::new();
    clone.git(&["clone", "-q", original.root().to_str().unwrap(), "."]);
    clone
}

#[test]
#[ignore = "needs git"]
fn every_summary_leads_with_the_commit_and_with_what_the_gate_demanded() {
    let (project, commit) = checkout();
    suite(&project, &[]).ok();
    let expected = json!({ "uri": format!("git+{REMOTE}"), "digest": { "gitCommit": commit } });
    assert_eq!(signed(&project), json!({ "checkout": expected, "modified": false }));
    let heading = format!(
        "Repository: {REMOTE}\nCommit:     {commit}, with no change\nGate:       `leap`: MC/DC at least 100%: 100.0%, met\n"
    );
    let summary = project.read(&format!("{EVIDENCE}/SUMMARY.txt"));
    let shown = [&[][..], &["--check-content"]].map(|flags| verify(&project, ARCHIVE, flags).ok().stdout);
    for text in shown.iter().chain([&summary]) {
        assert!(text.split_once('\n').unwrap().1.starts_with(&heading), "{text}");
    }
    let page = project.read(&format!("{EVIDENCE}/suite-index.html"));
    assert!(page.contains(&commit) && page.contains("at least 100%: 100.0%, met"), "{page}");

    // Without the year 2000, two of the three conditions are proved.
    project.write("witness.toml", leap_verdict("gate = { mcdc = 100, branch = 10 }", &YEARS[..3]));
    suite(&project, &[]).exits(3);
    verify(&project, ARCHIVE, &[]).exits(3).says("%, met; MC/DC at least 100%: 66.6%, NOT MET");
    suite(project.write("witness.toml", leap_verdict("", &YEARS[..1])), &[]).ok();
    verify(&project, ARCHIVE, &[]).ok().says("none is set, so any coverage passes");
}

#[test]
#[ignore = "needs git"]
fn only_that_commit_passes_and_only_with_no_change() {
    let (project, commit) = checkout();
    let check = |wanted: &str| verify(&project, ARCHIVE, &["--commit", wanted]);
    // What the first run leaves is no change for the second.
    for _ in 0..2 {
        suite(&project, &[]).ok();
        check(&commit).ok().says("passed    commit");
    }
    check(&commit[..7].to_uppercase()).ok();
    check(&"0".repeat(40)).exits(1).says(&format!("was made from {commit}, and not from 0000"));
    check("v1.0").exits(2).says("give the commit's id");

    let is_change = |named: &str| {
        suite(&project, &[]).ok().says("`verify --commit` will fail");
        check(&commit).exits(1).says(named);
        verify(&project, ARCHIVE, &[]).ok().says("WITH CHANGES");
    };
    project.write("README.md", "Edited\n");
    is_change("`README.md` differs");
    project.git(&["update-index", "--assume-unchanged", "README.md"]);
    is_change("`README.md` differs");
    project.write("README.md", "Brakes\n").write("private-notes.txt", "x");
    is_change("1 untracked file");
    assert_eq!(holding(&project, "private-notes"), [""; 0]);
}

#[test]
#[ignore = "needs git"]
fn an_ignored_input_and_a_build_that_edits_a_tracked_file_are_changes() {
    let project = project(CAT_VERDICT);
    project.write(".gitignore", "data\n").commit();
    suite(&project, &[]).ok();
    assert_eq!(signed(&project)["changes"], json!(["`data/in.txt` is not in the commit"]));

    project.write("witness.toml", leap_verdict("build = 'echo 2 > version.txt; echo made > made.txt'", &YEARS));
    project.write("version.txt", "1\n").commit();
    suite(&project, &[]).ok();
    assert_eq!(signed(&project)["changes"], json!(["`version.txt` differs"]));
}

#[test]
#[ignore = "needs git, clang and cargo-wasi"]
fn an_ignored_file_that_the_compiler_read_is_a_change() {
    const BUILD: &str =
        "clang --target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g -MD -MF leap.d leap.c -o leap.wasm";
    const SOURCE: &str = "#include <stdint.h>\nconst uint8_t every[] = {\n#embed \"c limit.bin\"\n};\n\
        int is_leap(int year) { if (year % every[0] == 0) return 1; return 0; }";
    const LIBRARY: &str = "pub fn over(v: u8) -> bool { v > include_bytes!(\"../limit.bin\")[0] }
        #[test] fn t() { assert!(over(10)); }";
    let build = format!("build = '{} {BUILD}'", repository().join("scripts/tool").display());
    let project = project(&(leap_verdict(&build, &[2001]) + "\n[[verdict]]\nname = 'rust'\nlibtest = true"));
    project.write("leap.c", SOURCE).write("c limit.bin", [4]);
    project.write("Cargo.toml", "[package]\nname = 'demo'\nedition = '2024'\n[workspace]");
    project.write("src/lib.rs", LIBRARY).write("limit.bin", [9]);
    std::fs::remove_file(project.path("leap.wasm")).unwrap();
    for (ignored, changes) in [
        ("*.bin", json!(["`c limit.bin` is not in the commit", "`limit.bin` is not in the commit"])),
        ("", Value::Null),
    ] {
        project.write(".gitignore", format!("target\nwitness-output\nleap.wasm\nleap.d\n{ignored}")).commit();
        Ran::of(as_user(&project, "cargo-wasi", WITNESS).args(["suite", "--secret-key=key"])).ok();
        assert_eq!(signed(&project)["changes"], changes);
    }
}

#[test]
#[ignore = "needs git"]
fn a_remote_has_one_spelling_and_no_credential() {
    let (project, _) = checkout();
    let public = Some(format!("git+{REMOTE}"));
    for (remote, expected) in [
        ("https://x-access-token:hunter2@github.com/acme/brakes.git", &public),
        ("https://hunter2@GitHub.com:443/acme/brakes/?token=hunter2#hunter2", &public),
        ("git@github.com:acme/brakes.git", &public),
        ("ssh://hunter2@github.com:22/acme/brakes", &public),
        ("https://me:hunter2/x@github.com/acme/brakes", &None),
        ("https://proxy.example/ghp_hunter2/acme/brakes", &None),
        ("ext::ssh -i hunter2 host %S brakes", &None),
        ("/home/hunter2/brakes", &None),
    ] {
        project.git(&["remote", "set-url", "origin", remote]);
        suite(&project, &[]).ok();
        assert_eq!(signed(&project)["checkout"]["uri"], json!(expected), "{remote}");
        assert_eq!(holding(&project, "hunter2"), [""; 0], "{remote}");
    }
}

#[test]
fn a_folder_that_is_no_checkout_says_so() {
    let project = project(&leap_verdict("", &YEARS));
    suite(&project, &[]).ok();
    let reason = "names no commit, since the folder is no git checkout";
    verify(&project, ARCHIVE, &[]).ok().says(reason);
    verify(&project, ARCHIVE, &["--commit=c0ffee0"]).exits(1).says(reason);
}

#[test]
#[ignore = "needs git"]
fn two_clones_and_their_shards_give_the_same_archive() {
    let (original, _) = checkout();
    let [first, second] = [clone_of(&original), clone_of(&original)];
    second.git(&["checkout", "-q", "--detach"]);
    second.git(&["remote", "set-url", "origin", "git@github.com:acme/brakes.git"]);
    suite(&first, &[]).ok();
    for flags in [&["--shard=1/2", "--out=parts"][..], &["--shard=2/2", "--out=parts"], &["--from-shards=parts"]] {
        suite(&second, flags).ok();
    }
    assert_eq!(signed(&second), signed(&first));
    for suffix in ["", ".sigstore.json", ".intoto.sigstore.json"] {
        assert!(bytes(&first, &format!("{ARCHIVE}{suffix}")) == bytes(&second, &format!("{ARCHIVE}{suffix}")));
    }
    second.write("README.md", "Later\n").git(&["commit", "-qam", "Later"]);
    suite(&second, &["--from-shards=parts"]).exits(1).says("it measured the commit");
}

#[test]
#[ignore = "needs git and cargo-wasi"]
fn a_crate_names_its_version_and_lockfile_and_gives_the_same_archive_in_two_clones() {
    let original = project("");
    std::fs::remove_file(original.path("witness.toml")).unwrap();
    original
        .write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['dose']\npackage.version = '1.4.2'")
        .write("dose/Cargo.toml", "[package]\nname = 'dose'\nedition = '2024'\nversion.workspace = true")
        .write(".cargo/config.toml", "build.rustflags = ['--cfg', 'own', '--check-cfg', 'cfg(own)']")
        .write(
            "dose/src/lib.rs",
            "#[cfg(own)]\npub fn first<T: Copy>(v: &[T], a: bool) -> T { if a { v[0] } else { v[1] } }",
        )
        .write("dose/tests/t.rs", "#[test]\nfn t() { assert_eq!(dose::first(&[1, 2], true), 1); }");
    Ran::of(as_user(&original, "cargo-wasi", "cargo").arg("generate-lockfile")).ok();
    let commit = original.commit();
    let clones = [clone_of(&original), clone_of(&original)];
    for clone in &clones {
        let mut command = as_user(clone, "cargo-wasi", WITNESS);
        Ran::of(command.args(["test", "--secret-key=key"]).env("SOURCE_DATE_EPOCH", "1700000000")).ok();
    }
    let [first, second] = &clones;
    assert!(bytes(first, ARCHIVE) == bytes(second, ARCHIVE));
    let (found, digest) = (signed(first), sha256_hex(bytes(first, "Cargo.lock")));
    assert_eq!(found["packages"][0]["uri"], "pkg:cargo/dose@1.4.2");
    assert_eq!(found["lockfiles"], json!([{ "name": "Cargo.lock", "digest": { "sha256": digest } }]));
    verify(first, ARCHIVE, &["--replay", "--commit", &commit]).ok().says("dose 1.4.2").says(&digest);
    assert_eq!(report(first, "tests")["files"][0]["source_file"], "dose/src/lib.rs");
}

#[test]
#[ignore = "needs clang"]
fn the_archive_has_the_headers_that_the_measured_code_includes() {
    let source = "#include \"config.h\"\n#include <leap/years.h>\n#include <stddef.h>\n// #include \"old.h\"\n\
        #ifdef LOCAL\n#include \"secrets.h\"\n#else\n#include \"types.h\"\n#endif\n\
        int is_leap(year_t year) { if (year % EVERY == 0 && year > FIRST + OFFSET) return 1; return 0; }\n";
    let build = format!(
        "{} clang --target=wasm32 -nostdlib -Wl,--no-entry,--export-all -g -Iinclude -Iconf src/leap.c -o leap.wasm",
        repository().join("scripts/tool").display()
    );
    let verdict = leap_verdict(&format!("build = '{build}'\ninclude = ['src/*.c']"), &[2001]);
    let project = project(&verdict);
    project
        .write("src/leap.c", source)
        .write("conf/config.h", "#ifndef CONFIG_H\n#define CONFIG_H\n#include \"first.h\"\n#define OFFSET 0\n#endif\n")
        .write("conf/first.h", "#define FIRST 1582\n")
        .write("conf/types.h", "typedef int year_t;\n")
        .write("include/leap/years.h", "#define EVERY 4\n");
    for unread in ["conf/secrets.h", "conf/old.h", "conf/unused.h", "mocks/stddef.h"] {
        project.write(unread, "#define KEY \"made-up-secret\"\n");
    }
    suite(&project, &[]).ok();
    let headers = [
        ("#define OFFSET", "conf/config.h"),
        ("#define FIRST", "conf/first.h"),
        ("typedef int", "conf/types.h"),
        ("#define EVERY", "include/leap/years.h"),
    ];
    for (text, path) in headers {
        assert_eq!(holding(&project, text), [format!("leap/replay/headers/{path}")]);
    }
    assert_eq!(holding(&project, "made-up-secret"), [""; 0]);
    verify(&project, ARCHIVE, &["--replay"]).ok();
    suite(project.write("witness.toml", format!("omit_sources = true\n{verdict}")), &[]).ok();
    assert_eq!(holding(&project, "#define"), [""; 0]);
}

#[test]
#[ignore = "needs git, cargo, cmake and clang"]
fn the_projects_of_new_give_the_same_archive_in_two_clones() {
    for name in ["cmake", "clang"] {
        Ran::of(tool("--path").arg(name)).ok();
    }
    for flags in [&[][..], &["--cmake"]] {
        let home = project("");
        home.witness(&[&["new", "demo"], flags].concat()).ok();
        for step in ["init -q", "add .", "commit -qm First"] {
            home.git(&[vec!["-C", "demo"], step.split(' ').collect()].concat());
        }
        let archives = ["first", "deeper/second"].map(|clone| {
            home.git(&["clone", "-q", "demo", clone]);
            let mut command = as_user(&home, "cargo", WITNESS);
            command.current_dir(home.path(clone)).args(["suite", "--secret-key"]).arg(home.path("key"));
            assert!(!Ran::of(command.env("SOURCE_DATE_EPOCH", "1700000000")).ok().stderr.contains("warning"));
            verify(&home, &format!("{clone}/{ARCHIVE}"), &["--replay"]).ok().says("with no change");
            bytes(&home, &format!("{clone}/{ARCHIVE}"))
        });
        assert!(archives[0] == archives[1], "{flags:?}");
    }
}
