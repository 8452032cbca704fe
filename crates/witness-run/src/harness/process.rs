//! Runs a command so that, on Unix, nothing it starts outlives it, its time limit, or witness.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);

/// `None` if it ran out of time. What it prints goes to standard error.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    #[cfg(unix)]
    let mut guard = guard(command)?;
    let ended = wait(command, timeout);
    #[cfg(unix)]
    guard.wait()?;
    ended
}

fn wait(command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let mut child = command.stdin(Stdio::null()).stdout(io::stderr()).spawn()?;
    let started = Instant::now();
    while started.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// Leads a new process group for `command`, and kills it when its own input closes: when it is
/// waited for, or when witness dies.
#[cfg(unix)]
fn guard(command: &mut Command) -> io::Result<std::process::Child> {
    use std::os::unix::process::CommandExt;

    let guard =
        Command::new("sh").args(["-c", "read -r _; kill -s KILL 0"]).stdin(Stdio::piped()).process_group(0).spawn()?;
    command.process_group(guard.id() as i32);
    Ok(guard)
}
