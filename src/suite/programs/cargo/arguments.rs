//! Reads and edits the arguments of `cargo test`.

pub const TARGET: &str = "wasm32-wasip1";
pub const BINDGEN_TARGET: &str = "wasm32-unknown-unknown";

/// Flags of one purpose: those that stand alone, and those with a value.
pub struct Flags(&'static [&'static str], &'static [&'static str]);

pub const TARGETS: Flags = Flags(
    &["--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc"],
    &["--bin", "--test", "--example", "--bench"],
);
pub const BENCHES_AND_EXAMPLES: Flags = Flags(&["--examples", "--benches", "--all-targets"], &["--example", "--bench"]);
/// Whoever names a profile wants that build measured as it is.
pub const PROFILE: Flags = Flags(&["--release", "-r"], &["--profile"]);
pub const PLATFORM: Flags = Flags(&[], &["--target"]);
pub const TARGET_FOLDER: Flags = Flags(&[], &["--target-dir"]);
pub const DOCUMENTATION: Flags = Flags(&["--doc"], &[]);
pub const MANIFEST: Flags = Flags(&[], &["--manifest-path"]);
pub const CONFIG: Flags = Flags(&[], &["--config"]);
/// What decides which packages there are, and with which features.
pub const RESOLUTION: Flags = Flags(
    &["--workspace", "--all", "--all-features", "--no-default-features", "--locked", "--offline", "--frozen"],
    &["--package", "-p", "--exclude", "--features", "-F", "--manifest-path", "--config"],
);

impl Flags {
    /// The words of these flags, and all others.
    pub fn split(&self, arguments: &[String]) -> (Vec<String>, Vec<String>) {
        let Self(switches, options) = self;
        let (mut own, mut others, mut rest) = (Vec::new(), Vec::new(), arguments.iter());
        while let Some(word) = rest.next() {
            // As in `--package=a` and `-pa`.
            let has_value = |option: &&str| {
                word.strip_prefix(option).is_some_and(|value| value.starts_with('=') || option.len() == 2)
            };
            if options.contains(&word.as_str()) {
                own.extend([word].into_iter().chain(rest.next()).cloned());
            } else if switches.contains(&word.as_str()) || options.iter().any(has_value) {
                own.push(word.clone());
            } else {
                others.push(word.clone());
            }
        }
        (own, others)
    }

    pub fn are_in(&self, arguments: &[String]) -> bool {
        !self.split(arguments).0.is_empty()
    }

    pub fn value(&self, arguments: &[String]) -> Option<String> {
        let mut own = self.split(arguments).0.into_iter();
        own.next()?.split_once('=').map(|(_, value)| value.to_owned()).or_else(|| own.next())
    }
}

pub fn platform(arguments: &[String]) -> String {
    PLATFORM.value(arguments).unwrap_or(TARGET.to_owned())
}
