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
    TooManyPaths,
    LongLine,
    TwoDescriptions,
    NoCode,
    InLambda,
    SharedTable,
    Unread,
    Changed,
    Hidden,
    UnseenInstance,
    Parts,
    InArgument,
    OfOtherCrate,
    RepeatedArms,
    NotSelected,
}

impl Cause {
    pub fn reason(self) -> UntracedReason {
        match self {
            Self::Dropped | Self::Folded | Self::Conditional | Self::MadeByMacro | Self::NotSelected => {
                UntracedReason::NotCompiled
            }
            _ => UntracedReason::Reshaped,
        }
    }

    /// What is wrong, and what to do about it.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Optimised => "the code is optimised; measure an unoptimised build, or justify it",
            Self::NoBranch => "the compiler left no branch for it; give each way code of its own, or justify it",
            Self::OtherShape => {
                "its compiled branches do not have the source's shape; write it in a plainer form, or justify it"
            }
            Self::Unparsed => "its text could not be parsed; write it in a plainer form, or justify it",
            Self::TooWide => "it joins too many conditions with `&` and `|`; split it, or justify it",
            Self::EagerChanged => "its `&` and `|` were compiled into something else; use `&&` and `||`, or justify it",
            Self::InMacro => {
                "its code has conditions that its text does not show; write it in a plainer form, or justify it"
            }
            Self::Split => {
                "the compiler works out a part of it as a value of its own, and the proof of a part is no proof of the \
                 whole; write it in a plainer form, or justify it"
            }
            Self::UnknownConstant => {
                "the compiler folded a condition, and nothing shows to which value; write it in a plainer form, or \
                 justify it"
            }
            Self::Dropped => "the linker dropped its function, since nothing calls it; call it from a test",
            Self::Folded => "the compiler found that it is constant or can never run; delete it or justify it",
            Self::Conditional => {
                "conditional compilation may have left it out; measure a build that has it, or justify it"
            }
            Self::MadeByMacro => {
                "a macro may make a function here that has no code; call it from a test, or name the macro in `generated`"
            }
            Self::TooManyPaths => "it has more than 65536 paths, or more tests than the checker takes; split it",
            Self::LongLine => "it lies past column 65535, where compilers record no position; break the line",
            Self::TwoDescriptions => {
                "a function of the same name may have replaced its own, and the debug information does not say which \
                 was linked; link only one of them"
            }
            Self::InLambda => "a lambda has no room to record a compound decision; move it into a `def`",
            Self::SharedTable => {
                "its code has parameters, and Mojo does not say which instantiation ran, so two rows may come from \
                 different code; move the decision into a function without parameters, or justify it"
            }
            Self::NoCode => "it has no code, and no other code shows when it is reached; justify it",
            Self::Unread => {
                "its source could not be followed, so nothing lists what it holds; see the warning about this file"
            }
            Self::Hidden => {
                "the compiler does not show what this holds; move it into a statement of its own, or justify it"
            }
            Self::UnseenInstance => {
                "its conditions depend on an instantiation that the compiler does not show, such as one that only a library calls; move it into a function that your code calls by name, or justify it"
            }
            Self::Parts => {
                "the tests of its pattern's parts cannot be told apart; match one part at a time, or justify it"
            }
            Self::InArgument => {
                "a macro may join it to other conditions, and rustc was not asked; build with `witness suite` or through \
                 `witness rustc`, or justify it"
            }
            Self::OfOtherCrate => {
                "a macro from outside the scope makes this function, whose branches are not measured; name the macro in \
                 `generated`, or include its source"
            }
            Self::RepeatedArms => {
                "a macro repeats its arms, and nothing lists them for each use; build with `witness suite` or through \
                 `witness rustc`, write the arms out, or justify it"
            }
            Self::NotSelected => {
                "a generic constant or `cfg(test)` keeps it out of all that the tests compile; use an instantiation or a \
                 build that has it, or justify it"
            }
            Self::Changed => "its source is not the text that was compiled; build again",
        }
    }
}
