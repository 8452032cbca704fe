//! Signs evidence again, so that the job that holds the key need not be the one that builds.

use anyhow::{Context, Result, bail, ensure};
use witness_verify::layout::{self, ENVELOPE, INDEX, RAW_KEY, TEST_RESULT};
use witness_verify::{Contents, Depth, Envelope, PublicKey, archive};

use super::{SecretKey, assemble, readable};

/// The evidence in `packed`, with `key` in place of the one that signed it. It must pass `--check-content`.
/// `throwaway_key` and `keyless` are as in [`super::Suite`].
pub fn reseal(packed: &[u8], key: &SecretKey, throwaway_key: bool, keyless: bool) -> Result<Contents> {
    let mut contents = Contents::read(archive::unpack(packed)?)?;
    let (Some(record), Some(old_key)) = (&mut contents.record, contents.files.get(RAW_KEY)) else {
        bail!("it is not an evidence archive");
    };
    // Only the version that rendered the readable files can check them.
    let version = &record.witness_version;
    ensure!(version == crate::VERSION, "witness {version} measured it, and this is {}", crate::VERSION);
    let old_key = PublicKey::parse(old_key).context(RAW_KEY)?;
    let depth = Depth { render: Some(readable::render), ..Depth::content() };
    if let Some(reason) = witness_verify::verify(packed, &old_key, &depth).reason() {
        bail!("it does not verify: {reason}");
    }
    ensure!(record.lacks.is_empty(), "it is only a part of its suite, and lacks {}", record.lacks.join(", "));
    let is_of_patch = contents.verdicts.iter().any(|verdict| verdict.report.ran_patch_mutants());
    ensure!(!is_of_patch, "it ran only the mutants of a patch");
    ensure!(record.throwaway_key || !throwaway_key, "a key of yours signed it, so signing it again needs `secret-key`");

    record.throwaway_key = throwaway_key;
    record.keyless = keyless;
    for verdict in &record.verdicts {
        for name in [ENVELOPE, TEST_RESULT] {
            let path = layout::path(&verdict.name, name);
            let envelope = contents.files.get_mut(&path).with_context(|| format!("{path} is missing"))?;
            *envelope = key.seal(&Envelope::open(envelope, &old_key)?, None)?;
        }
    }
    contents.files.remove(INDEX);
    assemble::seal(contents, key)
}
