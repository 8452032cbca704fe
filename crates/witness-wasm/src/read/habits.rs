//! How each compiler translates source when it does not optimise. No other file asks which one it was.

/// What the analysis may rely on in one compiler's code.
pub struct Habits {
    /// A branch has the position at which its condition starts. Otherwise it has that of an operator or a keyword, and
    /// the value that it tests tells whose it is.
    pub places_branch_on_condition: bool,
    /// One function can hold several copies of a decision, for the alternatives of a pattern or the uses of a macro.
    pub repeats_decisions: bool,
    /// The value of `&&` is written to a slot after each branch, and is never made for the sake of a loop or an `if`.
    /// Otherwise it is written to a local before the branch.
    pub stores_values_in_slots: bool,
    /// Edges with one outcome can pass different clean-up code.
    pub cleans_up_on_edges: bool,
    /// A variable can be tested straight from a local. Otherwise each use loads it.
    pub keeps_variables_in_locals: bool,
    /// `select` stands for some construct of the source.
    pub selects_for_source: bool,
    /// A `match` that covers every case still has an edge for the rest, to a bare `unreachable`.
    pub traps_impossible_cases: bool,
    /// An attribute can make a function, whose code then lies at the attribute.
    pub has_derives: bool,
    /// A variable that only ever holds a constant is stored when its function starts, with the position of its `let`.
    pub hoists_constants: bool,
}

pub const RUSTC: Habits = Habits {
    places_branch_on_condition: true,
    repeats_decisions: true,
    stores_values_in_slots: true,
    cleans_up_on_edges: true,
    keeps_variables_in_locals: true,
    selects_for_source: false,
    traps_impossible_cases: true,
    has_derives: true,
    hoists_constants: true,
};

pub const CLANG: Habits = Habits {
    places_branch_on_condition: false,
    repeats_decisions: false,
    stores_values_in_slots: false,
    cleans_up_on_edges: false,
    keeps_variables_in_locals: false,
    selects_for_source: true,
    traps_impossible_cases: false,
    has_derives: false,
    hoists_constants: false,
};
