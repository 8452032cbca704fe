//! The shell of a component: finds its core modules, and puts instrumented ones in their place.

use anyhow::{Result, bail};

use crate::model::Probes;

/// Every core module, nested ones too, in file order.
pub fn core_modules(_component: &[u8]) -> Result<Vec<&[u8]>> {
    bail!("components are not built yet")
}

/// The same component, with each of [`core_modules`] replaced.
pub fn replace_core_modules(_component: &[u8], _cores: &[(Vec<u8>, &Probes)]) -> Result<Vec<u8>> {
    bail!("components are not built yet")
}
