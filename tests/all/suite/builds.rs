//! A verdict's `build`: where it stops, and that it ends with witness.

use super::*;

fn build(script: &str) -> (Scratch, Ran) {
    let project = project(&leap_verdict(&format!("build = {}", Value::from(script)), &YEARS));
    let ran = suite(&project, &[]);
    (project, ran)
}

#[test]
#[cfg(unix)]
fn a_build_stops_at_its_first_failure() {
    for start in [
        "true\nfalse\n",
        "false; ",
        "false | cat\n",
        "false && true\n",
        "false && true # a comment\n",
        "true &&\n  false &&\n  true; ",
        "! true\n",
        "for word in false true; do $word && true; done\n",
        "(false && true; true)\n",
        "made=$(false; echo)\n",
    ] {
        let (project, ran) = build(&format!("{start}touch after"));
        ran.exits(1).says("failed");
        assert!(!project.path("after").exists() && !project.path("witness-output").exists(), "{start}");
    }
}

#[test]
#[cfg(unix)]
fn a_build_that_handles_its_failures_means_what_it_means_to_sh() {
    let script = r#"false && true || true
        both() { false && true; }
        if both; then exit 1; else echo 'a; # b' > out; fi
        for word in false true; do $word && break; done
        while ! true; do exit 1; done
        case x in x) echo "c\td;
e" >> out;; esac
        echo f \
          g#h ${#PWD} | cut -d' ' -f1,2 >> out
        cat >> out <<END
i && j; k
END
        false || # why
          echo l\; >> out"#;
    let (project, ran) = build(script);
    ran.ok();
    assert_eq!(project.read("out"), "a; # b\nc\td;\ne\nf g#h\ni && j; k\nl;\n");
}

#[test]
#[cfg(unix)]
fn a_build_ends_when_witness_is_killed() {
    // A survivor would hold standard error open, and be heard.
    let (_, ran) = build("(sleep 20; echo $((6 * 7))) & kill -s KILL $PPID; wait");
    assert!(ran.code.is_none() && !ran.stderr.contains("42"), "{}", ran.stderr);
}
