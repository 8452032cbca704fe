//! Another crate's macros, whose code has the position of their use. The twin has their expansions written out.

#![no_std]

#[macro_export]
macro_rules! both {
    ($a:expr, $b:expr) => {
        $a && $b
    };
}

#[macro_export]
macro_rules! any {
    ($($each:expr),+) => {
        $($each)||+
    };
}
