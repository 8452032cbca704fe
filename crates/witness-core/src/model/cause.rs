//! Why a source obligation is not measured as the source has it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::UntracedReason;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    #[default]
    Optimised,
    NoBranch,
    OtherShape,
    Unparsed,
    TooWide,
    EagerChanged,
    InMacro,
    Split,
    UnknownConstant,
    Dropped,
    Folded,
    Conditional,
    MadeByMacro,
}

impl Cause {
    pub fn reason(self) -> UntracedReason {
        match self {
            Self::Dropped | Self::Folded | Self::Conditional | Self::MadeByMacro => UntracedReason::NotCompiled,
            _ => UntracedReason::Reshaped,
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Optimised => "the code is optimised",
            Self::NoBranch => "the compiler left no branch for it",
            Self::OtherShape => "its compiled branches do not have the source's shape",
            Self::Unparsed => "its text could not be parsed",
            Self::TooWide => "it joins too many conditions with `&` and `|`",
            Self::EagerChanged => "its `&` and `|` were compiled into something else",
            Self::InMacro => "a macro hides some of its conditions; compile through `witness cc` to name them",
            Self::Split => {
                "the compiler works out a part of it as a value of its own, and the proof of a part is no proof of the whole"
            }
            Self::UnknownConstant => "the compiler folded a condition, and nothing shows to which value",
            Self::Dropped => "the linker dropped its function, since nothing calls it; call it from a test",
            Self::Folded => "the compiler found that it is constant or can never run; delete it or justify it",
            Self::Conditional => {
                "conditional compilation may have left it out; measure a build that has it, or justify it"
            }
            Self::MadeByMacro => {
                "a macro may make a function here that has no code; call it from a test, or name the macro in `generated`"
            }
        }
    }
}
