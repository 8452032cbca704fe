//! suite

pub fn replay(signed: &crate::evidence::Measured) -> Vec<crate::evidence::Check> {
    vec![crate::evidence::Check::not_made(format!("replay of {}", signed.name), "replay is not built yet")]
}
