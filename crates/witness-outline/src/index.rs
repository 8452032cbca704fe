//! Indices that have a type of their own, so that one kind cannot be taken for another.

use std::ops::Range;

pub use cranelift_entity::{EntityRef, PrimaryMap};

/// Declares an index type for [`PrimaryMap`]. With `for Item`, it indexes a `Vec<Item>` too.
#[macro_export]
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident $(for $item:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        #[allow(dead_code)]
        impl $name {
            pub const FIRST: Self = Self(0);

            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            pub fn next(self) -> Self {
                Self(self.0 + 1)
            }

            pub fn previous(self) -> Option<Self> {
                self.0.checked_sub(1).map(Self)
            }
        }

        impl $crate::index::EntityRef for $name {
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            fn index(self) -> usize {
                self.index()
            }
        }

        $(impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self[id.index()]
            }
        })?
    };
}

/// Each index of a range.
pub fn each<I: EntityRef>(range: Range<I>) -> impl DoubleEndedIterator<Item = I> + Clone + use<I> {
    (range.start.index()..range.end.index()).map(I::new)
}

/// Each item of a list, with its index.
pub fn indexed<I: EntityRef, T>(list: &[T]) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
    list.iter().enumerate().map(|(index, item)| (I::new(index), item))
}

/// A map with `value` for each of the first `count` indices.
pub fn filled<I: EntityRef, T: Clone>(count: usize, value: T) -> PrimaryMap<I, T> {
    vec![value; count].into()
}
