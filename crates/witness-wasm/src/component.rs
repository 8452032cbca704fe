//! The shell of a component: finds its core modules, and puts instrumented ones in their place.
//!
//! Nothing else changes, so the component keeps its imports and exports exactly.

use anyhow::{Context, Result, ensure};
use wasm_encoder::{Component, ComponentSectionId, NestedComponentSection, RawSection};
use wasmparser::{Parser, Payload};

/// How deep components may lie within each other.
const MAX_NESTING: usize = 100;

/// Every core module, nested ones too, in file order.
pub fn core_modules(component: &[u8]) -> Result<Vec<&[u8]>> {
    let mut cores = Vec::new();
    rebuild(component, |core| {
        cores.push(core);
        Ok(&[])
    })?;
    Ok(cores)
}

/// The same component, with each of [`core_modules`] replaced.
pub fn replace_core_modules(component: &[u8], cores: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    let mut cores = cores.iter().map(AsRef::as_ref);
    rebuild(component, |_| cores.next().context("a core module has no replacement"))
}

fn rebuild<'old, 'new>(
    bytes: &'old [u8],
    mut replace: impl FnMut(&'old [u8]) -> Result<&'new [u8]>,
) -> Result<Vec<u8>> {
    let (mut current, mut enclosing) = (Component::new(), Vec::new());
    let mut in_module = false;
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::End(_) if in_module => in_module = false,
            _ if in_module => {}
            Payload::ModuleSection { unchecked_range, .. } => {
                let data = replace(bytes.get(unchecked_range).context("a core module is cut short")?)?;
                current.section(&RawSection { id: ComponentSectionId::CoreModule.into(), data });
                in_module = true;
            }
            Payload::ComponentSection { .. } => {
                ensure!(enclosing.len() < MAX_NESTING, "components are nested more than {MAX_NESTING} deep");
                enclosing.push(std::mem::take(&mut current));
            }
            Payload::End(_) => {
                if let Some(mut outer) = enclosing.pop() {
                    outer.section(&NestedComponentSection(&current));
                    current = outer;
                }
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    current.section(&RawSection { id, data: &bytes[range] });
                }
            }
        }
    }
    Ok(current.finish())
}
