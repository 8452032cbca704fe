//! One limit over all of a test's memories and tables.

use wasmtime::{ResourceLimiter, Result};

#[derive(Clone, Copy)]
pub struct Budget {
    left: u64,
    /// The limit, once it has refused a request. The test sees `memory.grow` fail, and may recover.
    pub refused_at: Option<u64>,
    limit: u64,
}

impl Budget {
    /// What the probes need comes on top of `limit`.
    pub fn new(limit: u64, for_probes: u64) -> Self {
        Self { left: limit.saturating_add(for_probes), refused_at: None, limit }
    }

    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: u64) -> bool {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return false;
        }
        let left = self.left.checked_sub((desired.saturating_sub(current) as u64).saturating_mul(unit));
        match left {
            Some(left) => self.left = left,
            None => self.refused_at = Some(self.limit),
        }
        left.is_some()
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        Ok(self.grow(current, desired, maximum, 1))
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        Ok(self.grow(current, desired, maximum, 8))
    }
}
