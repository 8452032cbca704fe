//! Commands that the user wrote. Each stops at its first failure, in any line and in any part of a pipe.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

/// `sh` if it has `pipefail`. Debian's has not, and bash stands in, with the `echo` of that `sh`.
const SHELLS: [&[&str]; 2] = [&["sh", "-o", "pipefail"], &["bash", "--posix", "-O", "xpg_echo", "-o", "pipefail"]];
/// Fails if the command before it did.
const CHECK: &str = "; (exit $?) ";
/// A syntax error anywhere but in a string, a comment or a here-document.
const NONSENSE: &str = "; ;; ) ) ";

pub fn shell(script: &str) -> Result<Command> {
    if cfg!(windows) {
        ensure!(!has_pipe(script), "cmd cannot tell when the start of a pipe fails; put the pipe into a script");
        let lines: Vec<&str> = script.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        return Ok(cmd(&lines.join(" && ")));
    }
    let shell = SHELLS.into_iter().find(|shell| is_valid(shell, ":"));
    ensure!(
        shell.is_some() || !has_pipe(script),
        "this `sh` cannot tell when the start of a pipe fails; install bash, or do without the pipe"
    );
    let shell = shell.unwrap_or(&["sh"]);
    let mut command = Command::new(shell[0]);
    command.args(&shell[1..]).args(["-e", "-c", &with_checks(shell, script)]);
    Ok(command)
}

fn has_pipe(script: &str) -> bool {
    script.replace("||", "").contains('|')
}

/// `-e` passes over a failure in `configure && make` or `! grep`, so a check follows each command.
/// The shell's own parser says where a command ends.
fn with_checks(shell: &[&str], script: &str) -> String {
    if !script.contains("&&") && !script.contains('!') {
        return script.to_owned();
    }
    let (mut checked, mut copied) = (String::new(), 0);
    for (at, separator) in script.match_indices([';', '\n', '#']) {
        let (before, after) = script.split_at(at);
        let is_within_word = separator == "#" && !before.ends_with([' ', '\t']);
        let accepts = |inserted: &str| is_valid(shell, &format!("{before}{inserted}{after}"));
        if !is_within_word && !ends_with_jump(before) && accepts(CHECK) && !accepts(NONSENSE) {
            checked += &script[copied..at];
            checked += CHECK;
            copied = at;
        }
    }
    checked + &script[copied..]
}

/// In `is_ready && break`, the first command is a question, and no is a fair answer.
fn ends_with_jump(script: &str) -> bool {
    let Some((_, last)) = script.rsplit_once("&&") else { return false };
    let last = last.trim_start();
    let is_jump = matches!(last.split_whitespace().next(), Some("break" | "continue" | "return" | "exit"));
    is_jump && !last.contains([';', '\n'])
}

/// Parses a script, and runs none of it.
fn is_valid(shell: &[&str], script: &str) -> bool {
    let mut parser = Command::new(shell[0]);
    parser.args(&shell[1..]).args(["-n", "-c", script]);
    parser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    parser.status().is_ok_and(|status| status.success())
}

fn cmd(line: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]);
    // cmd does not unquote as other programs do. With /S it only drops the outer quotes.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("\"{line}\""));
    #[cfg(not(windows))]
    shell.arg(line);
    shell
}
