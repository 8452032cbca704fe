//! What only the compiler knows of a source file. Evidence keeps it, so that replay needs no compiler.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Extent, FileId, Point};

/// A line and a byte column, from 1.
pub type Place = (u32, u32);
/// From one place to just before another.
pub type Stretch = (Place, Place);

/// By the path of each file that a unit read.
pub type UnitFacts = BTreeMap<String, Facts>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    /// Of the text that was compiled.
    pub sha256: String,
    pub options: Options,
    /// Some unit that reads it is optimised.
    pub is_optimised: bool,
    /// The functions that the file holds, or that its uses of macros make.
    pub functions: Vec<Body>,
    /// The decisions that have several conditions, or one that rustc places elsewhere.
    pub decisions: BTreeSet<Joined>,
    /// Each `match` that a use of a macro here expands to.
    pub matches: BTreeSet<Repeated>,
    /// Where each `match` starts that ships and is written here, and how many of its arms have alternatives.
    pub choices: BTreeSet<(Place, usize)>,
    /// Each `match` on a constant.
    pub settled_matches: BTreeSet<Stretch>,
    /// Where each use of a macro starts that was expanded.
    pub expanded: BTreeSet<Place>,
    /// Those that add code to a function, apart from their arguments.
    pub with_code: BTreeSet<Place>,
    /// Those whose code can jump out of them, or has the positions of a rule.
    pub uncontained: BTreeSet<Place>,
    /// Those that expand to branches.
    pub branching: BTreeSet<Place>,
    /// Those that join truth values with `&` or its kin there, or have a `match` with many arms or with their arguments as arms.
    pub hiding: BTreeSet<Place>,
    /// Where each expression starts that lies in the arguments of a macro.
    pub arguments: BTreeSet<Place>,
    /// Those of them that ship and run, each `let` there, and the uses of macros there that make such code.
    pub running_arguments: BTreeSet<Stretch>,
    /// Each pattern with alternatives that ships and lies there.
    pub alternatives: BTreeSet<Stretch>,
    /// The calls that share their position with earlier ones, such as a `deref` of the callee, and how many those are.
    pub preceded: BTreeSet<(Stretch, usize)>,
    /// Each `&`, `|`, `^`, `==` and `!=` between truth values.
    pub truths: BTreeSet<Stretch>,
    /// The truth values that read no variable, and whether each depends on a generic parameter.
    pub constants: BTreeSet<(Stretch, bool)>,
    /// What is spelt as a call, and makes a struct or a variant.
    pub constructors: BTreeSet<Stretch>,
    /// Each `?` that can go only one way: on an error that has no values, or on a variant such as `Err(e)`.
    pub settled_tries: BTreeSet<Stretch>,
    /// Every other `?`. In a macro, or under `cfg`, one text can be both.
    pub open_tries: BTreeSet<Stretch>,
    /// One in a macro has an entry for each meaning.
    pub patterns: BTreeSet<(Stretch, Asks)>,
}

/// The options of `cfg`, such as `feature="std"`, other than `test`. Several units may read one file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    pub in_all: BTreeSet<String>,
    pub in_some: BTreeSet<String>,
}

/// What a pattern asks of its value, apart from the patterns inside it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Asks {
    /// A binding, a struct, an array, or the only variant.
    Nothing,
    /// A variant, or the length of a slice.
    Form,
    /// A number from one end to the other, in decimal. An open end is absent.
    Between(Option<String>, Option<String>),
    /// Any other constant.
    Value,
}

/// A place in any file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    /// Empty if the file is not the unit's, or is out of scope.
    pub file: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Such as `app::{impl#2}::half`. A build of tests can number the `impl`s differently.
    pub paths: BTreeSet<String>,
    /// The type that it is a method of, if a `self` shows that.
    pub receiver: Option<String>,
    /// Where its block starts.
    pub start: Spot,
    pub made_by: Option<Use>,
    /// Among those that are alike in all this.
    pub rank: u32,
    /// It, or a closure in it, has a decision or a `match`.
    pub branches: bool,
    pub is_async: bool,
    /// A build without `--test` has it.
    pub ships: bool,
    /// Set if the compiler runs it, and nothing takes its address: the functions that call it too.
    pub run_by_compiler: Option<BTreeSet<String>>,
}

/// The outermost use of a macro.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Use {
    pub at: Stretch,
    /// Its name, and then those of the macros inside it that the code came through.
    pub names: Vec<String>,
}

/// A decision as it is after expansion.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Joined {
    /// Its own text, or the use of the macro that joins it.
    pub shown: Stretch,
    /// Otherwise it yields a value.
    pub is_tested: bool,
    /// That value is an operand of a larger decision.
    pub is_part: bool,
    /// Where its `if` or `while` starts, if that is in a macro's rule and tests an argument.
    pub tested_by: Option<Spot>,
    /// The arguments that only one arm of that `if` uses, for false and for true. They are in the file of `shown`.
    pub arguments_in_arms: [Vec<Stretch>; 2],
    pub logic: Logic,
    pub operands: Vec<JoinedOperand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Logic {
    Operand,
    Not(Box<Logic>),
    And(Box<[Logic; 2]>),
    Or(Box<[Logic; 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JoinedOperand {
    /// Where the debug information has its test.
    pub tested_at: Spot,
    /// Where its text starts, in the same file.
    pub written_at: Place,
    /// It is of another crate's macro, and has the position of the use.
    pub is_hidden: bool,
    pub text: String,
}

/// A macro's `match`, with the arms that it has at one use.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Repeated {
    pub at: Spot,
    pub used: Stretch,
    /// Empty if one has a guard, or alternatives inside a pattern.
    pub arms: Vec<RepeatedArm>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RepeatedArm {
    pub pattern: RepeatedPattern,
    pub alternatives: Vec<RepeatedPattern>,
    /// Its start and its end.
    pub body: (Spot, Place),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RepeatedPattern {
    pub at: (Spot, Place),
    pub text: String,
    /// Absent if it holds other patterns.
    pub asks: Option<Asks>,
}

pub fn stretch_of(extent: &Extent) -> Stretch {
    (place_of(extent.start), place_of(extent.end))
}

pub fn place_of(point: Point) -> Place {
    (point.line, point.column)
}

pub fn point_in(file: FileId, (line, column): Place) -> Point {
    Point::new(file, line, column)
}

pub fn extent_in(file: FileId, (start, end): Stretch) -> Extent {
    point_in(file, start)..point_in(file, end)
}

impl Body {
    pub fn name(&self) -> &str {
        self.paths.first().and_then(|path| path.rsplit("::").next()).unwrap_or_default()
    }

    pub fn is_closure(&self) -> bool {
        self.name().starts_with('{')
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (&self.start, &self.made_by, self.rank, self.name()) == (&other.start, &other.made_by, other.rank, other.name())
    }

    fn merge(&mut self, other: Self) {
        self.run_by_compiler = match (self.ships, other.ships, self.run_by_compiler.take(), other.run_by_compiler) {
            (true, true, Some(own), Some(more)) => Some(&own | &more),
            (true, false, only, _) | (false, true, _, only) => only,
            _ => None,
        };
        self.paths.extend(other.paths);
        self.branches |= other.branches;
        self.ships |= other.ships;
    }
}

impl Facts {
    /// Adds what another unit says of the same text.
    pub fn merge(&mut self, other: Self) {
        self.options.in_all.retain(|option| other.options.in_all.contains(option));
        self.options.in_some.extend(other.options.in_some);
        for body in other.functions {
            match self.functions.iter_mut().find(|known| known.is_same_as(&body)) {
                Some(known) => known.merge(body),
                None => self.functions.push(body),
            }
        }
        self.functions
            .sort_by_cached_key(|body| (body.made_by.clone(), body.start.clone(), body.name().to_owned(), body.rank));
        self.decisions.extend(other.decisions);
        self.is_optimised |= other.is_optimised;
        self.matches.extend(other.matches);
        self.choices.extend(other.choices);
        self.settled_matches.extend(other.settled_matches);
        self.expanded.extend(other.expanded);
        self.with_code.extend(other.with_code);
        self.uncontained.extend(other.uncontained);
        self.branching.extend(other.branching);
        self.hiding.extend(other.hiding);
        self.arguments.extend(other.arguments);
        self.running_arguments.extend(other.running_arguments);
        self.alternatives.extend(other.alternatives);
        self.preceded.extend(other.preceded);
        self.truths.extend(other.truths);
        self.constants.extend(other.constants);
        self.constructors.extend(other.constructors);
        self.settled_tries.extend(other.settled_tries);
        self.open_tries.extend(other.open_tries);
        self.patterns.extend(other.patterns);
    }

    /// Gives the files that it refers to other names. It forgets the text of those that get none.
    pub fn rename(&mut self, name: &mut dyn FnMut(&str) -> String) {
        let mut rename = |spot: &mut Spot, text: Option<&mut String>| {
            spot.file = name(&spot.file);
            if let (true, Some(text)) = (spot.file.is_empty(), text) {
                text.clear();
            }
        };
        for body in &mut self.functions {
            rename(&mut body.start, None);
        }
        for mut repeated in std::mem::take(&mut self.matches) {
            rename(&mut repeated.at, None);
            for arm in &mut repeated.arms {
                rename(&mut arm.body.0, None);
                for pattern in arm.alternatives.iter_mut().chain([&mut arm.pattern]) {
                    rename(&mut pattern.at.0, Some(&mut pattern.text));
                }
            }
            self.matches.insert(repeated);
        }
        for mut decision in std::mem::take(&mut self.decisions) {
            decision.tested_by.iter_mut().for_each(|spot| rename(spot, None));
            for operand in &mut decision.operands {
                rename(&mut operand.tested_at, Some(&mut operand.text));
            }
            self.decisions.insert(decision);
        }
    }

    /// The outermost of [`Self::running_arguments`] in `within`.
    pub fn running_in(&self, within: Stretch) -> Vec<Stretch> {
        let later = self.running_arguments.range((within.0, within.0)..).take_while(|own| own.0 < within.1);
        let mut found: Vec<Stretch> = later.filter(|own| own.1 <= within.1).copied().collect();
        found.sort_unstable_by_key(|&(start, end)| (start, Reverse(end)));
        found.dedup_by(|inner, outer| inner.0 < outer.1);
        found
    }

    pub fn calls_before(&self, call: Stretch) -> usize {
        self.preceded.range((call, 0)..=(call, usize::MAX)).next_back().map_or(0, |&(_, count)| count)
    }

    /// Each meaning of the pattern there.
    pub fn asks(&self, at: Stretch) -> impl Iterator<Item = &Asks> {
        self.patterns.range((at, Asks::Nothing)..).take_while(move |(own, _)| *own == at).map(|(_, asks)| asks)
    }
}

impl Options {
    pub fn holds(&self, name: &str, value: Option<&str>) -> Option<bool> {
        let option = value.map_or(name.to_owned(), |value| format!("{name}=\"{value}\""));
        if self.in_all.contains(&option) { Some(true) } else { (!self.in_some.contains(&option)).then_some(false) }
    }
}
