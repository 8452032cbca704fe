//! The library: all that 1.0 exported still compiles, and its types lose no obligation.

#![allow(dead_code, clippy::too_many_arguments, clippy::extra_unused_lifetimes, clippy::needless_lifetimes)]

/// A struct literal with exactly these fields and types.
macro_rules! literal {
    ($name:ident $(<$life:lifetime>)? { $($field:ident: $kind:ty),* }) => {
        const _: () = {
            fn make$(<$life>)?($($field: $kind),*) -> $name$(<$life>)? {
                $name { $($field),* }
            }
        };
    };
}

/// The public fields of a struct that has private ones too.
macro_rules! fields {
    ($name:ty { $($field:ident: $kind:ty),* }) => {
        const _: () = {
            fn read<'a>(value: $name) {
                $(let _: $kind = value.$field;)*
            }
        };
    };
}

/// A `match` without a wildcard, and the type of all that each variant holds.
macro_rules! variants {
    ($name:ty { $($pattern:pat $(=> ($($field:ident: $kind:ty),*))?),* }) => {
        const _: () = {
            fn tell<'a>(value: $name) {
                match value {
                    $($pattern => { $($(let _: $kind = $field;)*)? })*
                }
            }
        };
    };
}

/// A call with arguments and a result of these types.
macro_rules! call {
    ($function:path, $([$($generics:tt)*])? ($($argument:ident: $kind:ty),*) $(-> $result:ty)?) => {
        const _: () = {
            fn call<'a, $($($generics)*)?>($($argument: $kind),*) $(-> $result)? {
                $function($($argument),*)
            }
        };
    };
}

macro_rules! implements {
    ($name:ty: $($bound:tt)*) => {
        const _: () = {
            fn has<T: $($bound)*>() {}
            fn check<'a>() {
                has::<$name>();
            }
        };
    };
}

mod behaviour;
mod example;
mod of_evidence;
mod of_model;
mod of_reports;
mod of_running;
