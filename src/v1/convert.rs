//! Conversions between a type of 1.0 and today's.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// From 1.0 to today.
pub(super) trait Up {
    type Current;
    fn up(&self) -> Self::Current;
}

/// From today to 1.0. It may lower a figure, and never raises one.
pub(super) trait Down<Current> {
    fn down(current: &Current) -> Self;
}

impl<T: Up> Up for Option<T> {
    type Current = Option<T::Current>;
    fn up(&self) -> Self::Current {
        self.as_ref().map(T::up)
    }
}

impl<T: Up> Up for [T] {
    type Current = Vec<T::Current>;
    fn up(&self) -> Self::Current {
        self.iter().map(T::up).collect()
    }
}

impl<C, T: Down<C>> Down<Option<C>> for Option<T> {
    fn down(current: &Option<C>) -> Self {
        current.as_ref().map(T::down)
    }
}

impl<C, T: Down<C>> Down<Vec<C>> for Vec<T> {
    fn down(current: &Vec<C>) -> Self {
        current.iter().map(T::down).collect()
    }
}

/// Between two types with one stored form. Fields that only one of them has are dropped or defaulted.
pub(super) fn cast<T: DeserializeOwned>(value: &impl Serialize) -> T {
    let stored = serde_json::to_vec(value).and_then(|bytes| serde_json::from_slice(&bytes));
    stored.expect("today's format only adds to that of 1.0")
}

/// Converts each type to and from its namesake in a module, by [`cast`].
macro_rules! same_stored_form {
    ($module:ident: $($name:ident),*) => {$(
        impl $crate::v1::convert::Up for $name {
            type Current = $module::$name;
            fn up(&self) -> Self::Current {
                $crate::v1::convert::cast(self)
            }
        }

        impl $crate::v1::convert::Down<$module::$name> for $name {
            fn down(current: &$module::$name) -> Self {
                $crate::v1::convert::cast(current)
            }
        }
    )*};
}

/// Converts an enum without data to and from one that has the same variants.
macro_rules! same_variants {
    ($module:ident::$name:ident: $($variant:ident),*) => {
        impl $crate::v1::convert::Up for $name {
            type Current = $module::$name;
            fn up(&self) -> Self::Current {
                match self {
                    $(Self::$variant => $module::$name::$variant),*
                }
            }
        }

        impl $crate::v1::convert::Down<$module::$name> for $name {
            fn down(current: &$module::$name) -> Self {
                match current {
                    $($module::$name::$variant => Self::$variant),*
                }
            }
        }
    };
}
