//! Runs a command so that nothing it starts outlives it, its time limit, or witness.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// `None` if it ran out of time. What it prints goes to standard error.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    // The guard leads a new process group and kills it when its input closes, as it does if witness is killed.
    let mut guard =
        Command::new("sh").args(["-c", "read -r _; kill -s KILL 0"]).stdin(Stdio::piped()).process_group(0).spawn()?;
    let started = command.process_group(guard.id() as i32).stdin(Stdio::null()).stdout(io::stderr()).spawn();
    let ended = started.map(|mut child| {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        receiver.recv_timeout(timeout).ok()
    });
    guard.wait()?;
    ended?.transpose()
}
