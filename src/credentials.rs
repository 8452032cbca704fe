//! Keeps a job's credentials from every program that witness starts.
//!
//! A build runs the code of all its dependencies. With the job's tokens, that code could sign as the workflow or
//! write to the repository. So they leave the environment when witness starts, and no child has to be treated apart.
//! `scripts/obtain` has the same rule, for the time before there is a witness.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::OnceLock;

/// A shorter value is a placeholder, and could be part of any other variable by chance.
const MIN_TOKEN_BYTES: usize = 8;

static WITHHELD: OnceLock<BTreeMap<OsString, OsString>> = OnceLock::new();

/// The tokens that the runner gives to a job, and those that `gh` and cosign read.
fn is_token(name: &str) -> bool {
    let is_githubs = ["ACTIONS_", "GITHUB_", "GH_"].iter().any(|prefix| name.starts_with(prefix));
    is_githubs && name.ends_with("_TOKEN") || name == "SIGSTORE_ID_TOKEN"
}

/// Takes the tokens out of the environment, with every variable that holds a copy of one.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn withhold() {
    let environment: Vec<(OsString, OsString)> = std::env::vars_os().collect();
    let mut tokens = Vec::new();
    for (name, value) in &environment {
        let value = value.as_encoded_bytes().trim_ascii();
        if is_token(&name.to_string_lossy()) && value.len() >= MIN_TOKEN_BYTES {
            tokens.push(value);
        }
    }
    let mut withheld = BTreeMap::new();
    for (name, value) in &environment {
        let text = name.to_string_lossy();
        let holds_token = tokens.iter().any(|token| memchr::memmem::find(value.as_encoded_bytes(), token).is_some());
        if is_token(&text) || holds_token || text == "ACTIONS_ID_TOKEN_REQUEST_URL" {
            // SAFETY: the caller has no other thread.
            unsafe { erase(name) };
            withheld.insert(name.clone(), value.clone());
        }
    }
    #[cfg(target_os = "linux")]
    if !withheld.is_empty() {
        // The tokens stay in this process's memory, which only root can read after this.
        _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    }
    WITHHELD.get_or_init(|| withheld);
}

/// A variable as witness was given it, withheld or not. An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    let withheld = WITHHELD.get().and_then(|withheld| withheld.get(OsStr::new(name)).cloned());
    let value = withheld.or_else(|| std::env::var_os(name))?;
    value.into_string().ok().filter(|value| !value.is_empty())
}

/// Removing a variable leaves its bytes where the process was started with them, and there a child can read
/// them, through `/proc/PID/environ` or `ps`. So they are overwritten first.
unsafe fn erase(name: &OsStr) {
    #[cfg(unix)]
    if let Ok(name) = std::ffi::CString::new(name.as_encoded_bytes()) {
        use std::ffi::{CStr, c_char};
        unsafe extern "C" {
            fn getenv(name: *const c_char) -> *mut c_char;
        }
        // SAFETY: `getenv` gives null or a C string in the writable block that the process was started with.
        unsafe {
            let value = getenv(name.as_ptr());
            if !value.is_null() {
                let length = CStr::from_ptr(value).count_bytes();
                value.write_bytes(0, length);
            }
        }
    }
    // SAFETY: the caller has no other thread.
    unsafe { std::env::remove_var(name) };
}
