//! Runs a command so that, on Unix, nothing it starts outlives it, its time limit, or witness.

use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
/// If its input closes with no line, witness has died. `make` then gets a second to remove what it has half written.
const LEADER: &str = "trap '' TERM; read -r _ || { kill -s TERM 0; sleep 1; }; kill -s KILL 0";

/// The processes of one command. They end when this is dropped, or when witness dies.
pub struct ProcessGroup {
    leader: Option<Child>,
}

impl ProcessGroup {
    /// Call it before `command` starts.
    pub fn of(command: &mut Command) -> io::Result<Self> {
        let mut leader = Command::new("sh");
        leader.args(["-c", LEADER]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { leader: lead(&mut leader, command)? })
    }
}

#[cfg(unix)]
fn lead(leader: &mut Command, command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;

    let leader = leader.process_group(0).spawn()?;
    command.process_group(leader.id() as i32);
    Ok(Some(leader))
}

#[cfg(not(unix))]
fn lead(_: &mut Command, _: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = &mut self.leader {
            _ = leader.stdin.as_mut().map(|input| input.write_all(b"\n"));
            _ = leader.wait();
        }
    }
}

/// `None` if it ran out of time. What it prints goes to standard error.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    let _group = ProcessGroup::of(command)?;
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
