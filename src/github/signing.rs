//! Decides how a step's evidence is signed.

use anyhow::{Result, ensure};

use super::inputs::Inputs;
use super::runner::{self, Level, Runner};
use crate::evidence::Instance;

/// Whether to sign keylessly. Unasked, that is done for a tag, if it makes nothing public that was not.
/// Why a tag is passed over is said, and added to `remarks`.
pub fn is_keyless(inputs: &Inputs, runner: &Runner, remarks: &mut Vec<String>) -> Result<bool> {
    ensure!(inputs.sign || inputs.keyless != Some(true), "`keyless` is true and `sign` is false");
    if !inputs.keyless.unwrap_or(inputs.sign && runner.tag.is_some()) {
        return Ok(false);
    }
    let instance =
        Instance { signing_config: inputs.signing_config.clone(), trusted_root: inputs.trusted_root.clone() };
    instance.check()?;
    if inputs.keyless.is_some() {
        return Ok(true);
    }
    let why_not = if !runner.has_oidc {
        "give the job `id-token: write`, or set `keyless: false`"
    } else if !runner.is_public && instance.is_public()? {
        "this repository is not known to be public, and Sigstore's public log would name it for good. \
         Set `keyless: true` to accept that, or `keyless: false` and a `secret-key`, or name a Sigstore of your own"
    } else {
        return Ok(true);
    };
    let remark = format!("The archive is not signed keylessly: {why_not}.");
    runner::say(Level::Warning, &remark);
    remarks.push(remark);
    Ok(false)
}
