//! Every place where C has a decision.

use super::{check, compiled, tables, verdicts};

#[test]
#[ignore = "needs clang"]
fn one_condition_and_one_test_cover_one_branch_of_two() {
    let report = compiled("m.c", 0, "int f(int v) { if (v) return 1; return 2; }").measure("f:1");
    assert_eq!(tables(&report), ["v: T=T: gap"]);
    assert_eq!((report.metrics.branch.covered, report.metrics.branch.total), (1, 2));
}

#[test]
#[ignore = "needs clang"]
fn five_conditions_are_one_decision() {
    let source = "int f(int a, int b, int c, int d, int e) { return a || (b && c) || d || e; }";
    let expected = "a, b, c, d, e: FF-FF=F FF-FT=T FTT--=T T----=T: proved proved gap gap proved";
    check("m.c", source, "f:1,0,0,0,0 f:0,1,1,0,0 f:0,0,0,0,0 f:0,0,0,0,1", &[expected]);
}

#[test]
#[ignore = "needs clang"]
fn any_value_but_zero_is_true() {
    let source = "int f(int a, int b) { return !a && !b; }";
    for truth in [1, 256] {
        check("m.c", source, &format!("f:{truth},0 f:0,{truth} f:0,0"), &["a, b: FF=T FT=F T-=F: proved proved"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn loops_and_the_conditional_operator() {
    let source = "int f(int n, long long m) {
        const char *z = \"ab\";
        while (*z++);
        do n--; while (n > 0 && !m);
        for (int i = 0; i < 0; i++) n++;
        do {} while (0);
        n += m ? 4 : 5;
        n += !m ? 4 : 5;
        return (n || m) ? n : -n;
    }";
    let expected = [
        "*z++: F=F T=T: proved",
        "n > 0, m: F-=F TF=T: proved gap",
        "i < 0: F=F: gap",
        "m: F=F: gap",
        "m: F=T: gap",
        "n, m: T-=T: gap dead",
    ];
    check("m.c", source, "f:2,0", &expected);
}

#[test]
#[ignore = "needs clang"]
fn the_conditional_operator_can_be_a_condition() {
    let source = "int f(int a, int b, int c) { if ((a ? 0 : 1) && c) return 1; return 0; }";
    check("m.c", source, "f:0,0,1 f:0,0,0", &["a, c: FF=F FT=T: gap proved"]);
}

#[test]
#[ignore = "needs clang"]
fn a_group_before_and_is_not_a_cast() {
    let source = "int g(int x) { return x; } int f(int a, int b) { return a == (b) && (g(a)) && (b & 1) || a; }";
    check("m.c", source, "f:2,2", &["a == (b), g(a), b & 1, a: TTFT=T: gap gap gap gap"]);
}

#[test]
#[ignore = "needs clang"]
fn folded_conditions_are_constant_and_unproved() {
    let source = "#define ON 1
    #define OFF 0
    int f(int v) { if ((1 || 1) && v) return 1; return 2; }
    int g(int a) { if (a && ON) return 1; return 2; }
    int h(int a) { return a && ON; }
    int k(int a) { if (a && OFF) return 1; return 2; }
    int l(int v) { return (1 || 1) && v; }";
    let (first, second) = ("1, 1, v: T-F=F T-T=T: constant constant proved", "a, ON: F-=F TT=T: proved constant");
    let expected = [first, second, second, "a, OFF: F-=F TF=F: gap constant", first];
    check("m.c", source, "f:0 f:1 g:0 g:1 h:0 h:1 k:0 k:1 l:0 l:1", &expected);
}

#[test]
#[ignore = "needs clang"]
fn a_decision_that_a_macro_makes_says_so() {
    let source = "#define OK(a, b) a && b\nint f(int a, int b) { return OK(a, b); }";
    let report = compiled("m.c", 0, source).measure("f:0,0 f:1,0 f:1,1");
    assert_eq!(verdicts(&report), ["proved proved"]);
    let note = "with the expansion of OK";
    assert_eq!((report.decisions[0].note.as_deref(), report.guards.len()), (Some(note), 0));
}

#[test]
#[ignore = "needs clang"]
fn the_conditions_of_a_macro_are_part_of_the_decision_around_it() {
    let source =
        "#define DIGIT(c) (c >= 48 && c <= 57)\nint f(int c, int on) { if (on && DIGIT(c)) return 1; return 0; }";
    let report = compiled("m.c", 0, source).measure("f:50,0 f:50,1 f:10,1");
    assert_eq!(tables(&report), ["on, c >= 48, c <= 57: F--=F TF-=F TTT=T: proved proved gap"]);
}

#[test]
#[ignore = "needs clang"]
fn what_the_preprocessor_leaves_out_is_no_obligation() {
    let source = "int f(int a, int b, int c) {
    #ifdef LOGGING
        if (a && b) { c++;
    #else
        if (a
    #ifdef STRICT
            && b
    #endif
            && c) {
    #endif
            return 1;
        }
        return 0;
    }";
    let expected = ["a, c: TF=F TT=T: gap proved"];
    check("m.c", source, "f:1,0,1 f:1,0,0", &expected);
}

#[test]
#[ignore = "needs clang"]
fn bitwise_operators_join_comparisons_but_not_numbers() {
    let source = "int f(int a, int b) { if ((a > 0) | (b > 0)) return 1; if (a & b) return 2; return 3; }";
    check("m.c", source, "f:0,0 f:0,1", &["a > 0, b > 0: FF=F FT=T: gap proved", "a & b: F=F: gap"]);
}

#[test]
#[ignore = "needs clang"]
fn autosar_declarations_and_truth_macros() {
    let source = "#define FUNC(type, class) type\n#define VAR(type, class) type\n#define TRUE 1u\n#define FALSE 0u
    #define P2CONST(type, class, target) const type *
    FUNC(int, COM_CODE) f(VAR(int, AUTOMATIC) a, VAR(int, AUTOMATIC) b) {
        P2CONST(int, AUTOMATIC, COM_DATA) p = &b;
        do { b++; } while (FALSE);
        while (TRUE) { return a && *p; }
    }";
    let report = compiled("m.c", 0, source).measure("f:0,0 f:1,0");
    assert_eq!(tables(&report), ["a, *p: F-=F TT=T: proved gap"]);
    assert_eq!(report.decisions[0].function, "f");
}

#[test]
#[ignore = "needs clang"]
fn an_operator_can_come_from_a_macro() {
    let source = "#include <iso646.h>\nint f(int a, int b) { if (a and b) return 1; return 0; }";
    let report = compiled("m.c", 0, source).measure("f:0,0 f:1,1");
    assert_eq!(tables(&report), ["a, b: F-=F TT=T: proved gap"]);
}

#[test]
#[ignore = "needs clang"]
fn a_file_that_renumbers_its_lines_is_left_at_object_level() {
    let functions = "int f(int a, int b) { return a && b; }\nint g(int a, int b) { return a || b; }";
    let scratch = compiled("m.c", 0, &format!("#line 1\n{functions}"));
    scratch.witness(&["instrument", "m.wasm", "-o", "p.wasm"]).ok().says("since it renumbers its own lines");
    let report = scratch.measure("f:1,1");
    assert_eq!(
        report.decisions.iter().filter(|decision| decision.level == witness_core::model::Level::Object).count(),
        2
    );
    assert_eq!(report.untraced[0].cause, Some(witness_core::model::Cause::Unread));
    // A generated parser returns to its own lines in this way.
    let restored = format!("#line 70 \"grammar.y\"\n#line 3 \"m.c\"\n{functions}");
    check("m.c", &restored, "f:1,1 g:1,1", &["a, b: TT=T: gap gap", "a, b: T-=T: gap dead"]);
}

#[test]
#[ignore = "needs clang"]
fn a_libc_macro_with_an_arm_that_cannot_run_can_be_covered() {
    let source = "int digit(int c) { return 0; }\n#define digit(c) (0 ? digit(c) : (unsigned)(c) - 48 < 10)
    int f(int c) { return digit(c) || c == 95; }";
    let report = compiled("m.c", 0, source).measure("f:50 f:95 f:0");
    assert_eq!(tables(&report)[0], "digit(c), c == 95: FF=F FT=T T-=T: proved proved");
    assert_eq!((report.metrics.mcdc.covered, report.untraced.len()), (report.metrics.mcdc.total, 0));
}

#[test]
#[ignore = "needs clang"]
fn a_loop_that_tests_last_and_a_choice_inside_a_condition() {
    let source = "int f(int a, int b) {
        do { a--; } /* again */ while (a > 0 && b);
        if (a < 5 && (a = (b ? a + 1 : b)) != 0) return 2;
        return a;
    }";
    let outer = "a < 5, (a = (b ? a + 1 : b)) != 0: TT=T: gap gap";
    check("m.c", source, "f:2,1", &["a > 0, b: F-=F TT=T: proved gap", outer, "b: T=T: gap"]);
}
