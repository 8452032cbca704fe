//! What an assessor is given: the verifier as a page and as a component, and the qualification kit.

mod pages;
mod qualify;
mod verifier;
