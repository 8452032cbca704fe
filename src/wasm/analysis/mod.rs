//! What one compiled function holds to be covered.

pub mod spots;
pub mod survey;
