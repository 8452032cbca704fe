//! Results of work that is spread over threads.

use rayon::prelude::*;

/// Of several errors, it gives the first, whichever thread met it.
pub fn in_order<T: Send, E: Send>(results: impl ParallelIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    results.collect::<Vec<_>>().into_iter().collect()
}
