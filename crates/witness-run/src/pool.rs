//! Memories that are wiped and used again. A short test otherwise spends most of its time mapping new ones.

use wasmparser::{Parser, Payload};
use wasmtime::{Enabled, PoolingAllocationConfig};

/// With fewer tests, a pool is not worth its address space.
const MIN_TESTS: usize = 256;
/// A test, its run without probes, and the tests that a waiting thread takes up meanwhile.
const INSTANCES_PER_THREAD: u32 = 8;
/// A module's own, and the trace.
const MAX_MEMORIES: u32 = 2;
const MAX_TABLE_ELEMENTS: u64 = 1 << 20;
/// Up to here, writing zeros is quicker than handing pages back.
const RESIDENT_BYTES: usize = 2 << 20;

/// A pool, unless it would set a module a limit that the module does not have without one.
pub fn for_tests(tests: usize, binaries: &[&[u8]]) -> Option<PoolingAllocationConfig> {
    if tests < MIN_TESTS || !binaries.iter().all(|bytes| fits(bytes).unwrap_or(false)) {
        return None;
    }
    let instances = INSTANCES_PER_THREAD * rayon::current_num_threads() as u32;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(instances)
        .total_memories(instances * MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES)
        .total_tables(instances)
        .table_elements(MAX_TABLE_ELEMENTS as usize)
        .total_gc_heaps(0)
        .total_stacks(0)
        .max_core_instance_size(usize::MAX >> 1)
        .linear_memory_keep_resident(RESIDENT_BYTES)
        .table_keep_resident(RESIDENT_BYTES)
        .pagemap_scan(Enabled::No);
    Some(pool)
}

fn fits(bytes: &[u8]) -> wasmparser::Result<bool> {
    use wasmparser::WasmFeatures as Features;
    // Each of these needs a heap, or a memory that a pool cannot hold.
    let unfit =
        Features::GC_TYPES | Features::EXCEPTIONS | Features::MEMORY64 | Features::THREADS | Features::COMPONENT_MODEL;
    wasmparser::Validator::new_with_features(Features::default() - unfit).validate_all(bytes)?;
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::MemorySection(memories) if memories.count() > MAX_MEMORIES => return Ok(false),
            Payload::TableSection(tables) => {
                let most: Vec<_> =
                    tables.into_iter().map(|table| Ok(table?.ty.maximum)).collect::<wasmparser::Result<_>>()?;
                if !matches!(most[..], [] | [Some(..=MAX_TABLE_ELEMENTS)]) {
                    return Ok(false);
                }
            }
            _ => {}
        }
    }
    Ok(true)
}
