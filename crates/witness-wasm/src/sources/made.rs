//! The functions that Rust's macros make, as rustc lists them, and which compiled function is which.
//!
//! All that one rule makes have their code at that rule, so only their names tell them apart.

use std::collections::HashMap;

use witness_outline::rustc::{Body, Spot, extent_in, function_of};
use witness_outline::{FileId, FunctionKind, Point, Quote, index_type};

use super::{Owner, Sources, is_generated};
use crate::read::Routine;

index_type!(MadeId for MadeFunction);

pub struct MadeFunction {
    /// The use of the macro, with the function's name and the macro's as its text.
    pub quote: Quote,
    /// Where its block is written, if that is in scope.
    pub start: Option<Point>,
    /// It has a decision or a `match`.
    pub branches: bool,
    pub is_async: bool,
    /// Its text is in a macro's rule or argument that is in scope, and not another crate's work.
    pub is_own: bool,
}

#[derive(Default)]
pub struct MadeFunctions {
    pub all: Vec<MadeFunction>,
    by_start: HashMap<Point, Vec<MadeId>>,
    /// Each function of such a name, made or written.
    by_name: HashMap<String, Vec<Namesake>>,
}

struct Namesake {
    made: Option<MadeId>,
    /// Without the numbers that the debug information lacks.
    paths: Vec<String>,
    receiver: Option<String>,
    start: Option<Point>,
}

impl Sources<'_> {
    pub(super) fn list_made_functions(&self) -> MadeFunctions {
        let (mut found, mut alike) = (MadeFunctions::default(), HashMap::new());
        let mut sharing: HashMap<&Spot, usize> = HashMap::new();
        for (_, body) in self.bodies().filter(|(_, body)| body.ships) {
            *sharing.entry(&body.start).or_default() += 1;
        }
        for (file, body) in self.bodies() {
            let (start, is_shared) = (self.point_of(&body.start), sharing.get(&body.start) > Some(&1));
            let made = self.made_function(file, body, start, is_shared).map(|mut function| {
                // One use can make several that read alike.
                let count = alike.entry((function.quote.extent.start, function.quote.text.clone())).or_insert(0);
                *count += 1;
                if *count > 1 {
                    function.quote.text += &format!(" ({count})");
                }
                if let Some(start) = start {
                    found.by_start.entry(start).or_default().push(MadeId::new(found.all.len()));
                }
                found.all.push(function);
                MadeId::new(found.all.len() - 1)
            });
            let paths = body.paths.iter().map(|path| without_numbers(path)).collect();
            let namesake = Namesake { made, paths, receiver: body.receiver.clone(), start };
            found.by_name.entry(without_numbers(body.name())).or_default().push(namesake);
        }
        found.by_name.retain(|_, namesakes| namesakes.iter().any(|own| own.made.is_some()));
        found
    }

    /// `None` if the outline has it where it is written, or it does not count. `is_shared` tells whether its block is also
    /// another's, as when a macro repeats an item, or a file is two modules.
    fn made_function(&self, file: FileId, body: &Body, start: Option<Point>, is_shared: bool) -> Option<MadeFunction> {
        let outline = self.outlined(file);
        let name = body
            .receiver
            .as_deref()
            .map_or(body.name().to_owned(), |own| format!("{}::{}", short_type(own), body.name()));
        let is_written = |at: Point| {
            let mut around = std::iter::successors(outline.owner_of(at), |&id| outline.functions[id].parent)
                .map(|id| &outline.functions[id]);
            around.any(|own| {
                own.kind == FunctionKind::Named
                    && own.name.rsplit("::").next().map(|own| own.trim_start_matches("r#")) == Some(body.name())
            })
        };
        let quote = match &body.made_by {
            Some(used) if used.names.iter().any(|name| is_generated(self.premises, name)) => return None,
            Some(used) if body.is_closure() => {
                let is_listed = |at: Point| {
                    let functions = &self.outlined(at.file).functions;
                    functions.iter().any(|own| own.kind == FunctionKind::Closure && own.extent.contains(&at))
                };
                if start.is_some_and(is_listed) {
                    return None;
                }
                Quote::new(extent_in(file, used.at), format!("a closure from {}", used.names.first()?))
            }
            Some(used) => Quote::new(extent_in(file, used.at), format!("{name} from {}", used.names.first()?)),
            None if is_shared => {
                let path = without_numbers(body.paths.first()?);
                let modules = path.split("::").skip(1).filter(|segment| !segment.starts_with('{'));
                Quote::new(start?.alone(), modules.collect::<Vec<_>>().join("::"))
            }
            // Its block is a macro's argument.
            None => {
                let start = start.filter(|&start| !is_written(start))?;
                let mut uses = outline.macro_uses.iter().filter(|used| used.quote.extent.contains(&start));
                let used = uses.next().filter(|used| !is_generated(self.premises, &used.name))?;
                Quote::new(start.alone(), format!("{name} from {}", used.name))
            }
        };
        let is_product = start.map_or(body.ships, |start| self.counts(start));
        (is_product && self.counts(quote.extent.start)).then_some(MadeFunction {
            quote: quote.clone(),
            start,
            branches: body.branches,
            is_async: body.is_async,
            is_own: start.is_some_and(|start| start != quote.extent.start || body.made_by.is_none()),
        })
    }

    /// The functions that share the text of `owner`, or of the function that it is a closure of.
    pub fn made_from(&self, owner: Owner) -> &[MadeId] {
        let outline = self.outlined(owner.file);
        let function = owner.id.map(|id| &outline.functions[outline.named(id)]);
        let function = function.filter(|own| own.kind == FunctionKind::Named);
        function.and_then(|own| self.made.by_start.get(&own.body_start)).map_or(&[], Vec::as_slice)
    }

    /// The one that `routine` is an instantiation of, or a closure in.
    pub fn made_function_around(&self, routine: &Routine) -> Option<MadeId> {
        if self.made.by_name.is_empty() || !routine.name.contains("::{") {
            return self.made_function_of(routine);
        }
        let name = without_arguments(&routine.name);
        let path = function_of(&name);
        if path == name {
            return self.made_function_of(routine);
        }
        let namesakes = self.made.by_name.get(path.rsplit("::").next()?)?;
        let mut found = namesakes.iter().filter(|own| own.paths.iter().any(|known| known == path));
        found.next().filter(|_| found.next().is_none())?.made
    }

    /// The one that has run once `routine` has. Calling an `async fn` only makes its future.
    pub fn made_function_run_by(&self, routine: &Routine) -> Option<MadeId> {
        let is_future = routine.is_async_body();
        let made = if is_future { self.made_function_around(routine) } else { self.made_function_of(routine) };
        made.filter(|&id| self.made.all[id].is_async == is_future)
    }

    /// The one that `routine` is an instantiation of, if it can be no other.
    pub fn made_function_of(&self, routine: &Routine) -> Option<MadeId> {
        if self.made.by_name.is_empty() {
            return None;
        }
        let segments = outside_brackets(&routine.name, "::");
        let plain: Vec<&str> = segments.iter().map(|segment| segment.split('<').next().unwrap_or_default()).collect();
        let (namesakes, declared) = (self.made.by_name.get(*plain.last()?)?, routine.declared?);
        // The debug information puts an inherent method in its type, and any other in its `impl`.
        let holder =
            segments.len().checked_sub(2).map(|index| segments[index]).filter(|holder| !holder.starts_with('{'));
        let may_be_it = |own: &&Namesake| {
            let is_method = |path: &String| {
                path.rsplit("::").nth(1).is_some_and(|parent| parent.starts_with("{impl#"))
                    && path.split("::").next() == Some(plain[0])
                    && holder.is_some_and(|holder| {
                        own.receiver.as_ref().is_none_or(|receiver| is_instance(holder, receiver))
                    })
            };
            let is_near = own.start.map_or(self.outline(declared.file).is_none(), |start| {
                start.whole_line() >= declared.whole_line() && start.file == declared.file
            });
            is_near && own.paths.iter().any(|path| *path == plain.join("::") || is_method(path))
        };
        let nearest = namesakes.iter().filter(may_be_it).map(|own| own.start.map(Point::whole_line)).min()?;
        let mut found = namesakes.iter().filter(may_be_it).filter(|own| own.start.map(Point::whole_line) == nearest);
        found.next().filter(|_| found.next().is_none())?.made
    }
}

/// `app::_#1::{impl#0}::run` gives `app::_::{impl#0}::run`.
fn without_numbers(path: &str) -> String {
    let plain = |segment: &str| {
        if segment.starts_with('{') { segment } else { segment.split('#').next().unwrap_or(segment) }.to_owned()
    };
    path.split("::").map(plain).collect::<Vec<_>>().join("::")
}

/// `app::Span<u32>::scale<8>` gives `app::Span::scale`.
pub fn without_arguments(name: &str) -> String {
    let segments = outside_brackets(name, "::").into_iter();
    segments.map(|segment| segment.split('<').next().unwrap_or_default()).collect::<Vec<_>>().join("::")
}

fn outside_brackets<'t>(text: &'t str, separator: &str) -> Vec<&'t str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The name of a type without its path, and its arguments other than lifetimes.
fn name_and_arguments(ty: &str) -> (&str, Vec<&str>) {
    let last = outside_brackets(ty, "::").pop().unwrap_or(ty);
    match last.strip_suffix('>').and_then(|own| own.split_once('<')) {
        Some((name, arguments)) => {
            (name, outside_brackets(arguments, ", ").into_iter().filter(|own| !own.starts_with('\'')).collect())
        }
        None => (last, Vec::new()),
    }
}

/// Whether `compiled`, such as `Span<u32, 8>`, may be `written`, such as `time::Span<u32, N/#0>`. The two are printed in
/// different ways, so only plain names and numbers that differ rule it out.
fn is_instance(compiled: &str, written: &str) -> bool {
    let ((name, arguments), (written_name, written_arguments)) =
        (name_and_arguments(compiled), name_and_arguments(written));
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let is_number = written_name.starts_with(|first: char| first.is_ascii_digit());
    // A `self` can also be a box or a pin.
    if !is_plain(name) || !is_plain(written_name) || ["Box", "Pin", "Rc", "Arc"].contains(&written_name) {
        return true;
    }
    name == if is_number { written_name.split('_').next().unwrap_or_default() } else { written_name }
        && arguments.iter().zip(written_arguments).all(|(own, written)| is_instance(own, written))
}

/// `time::Span<u32, N/#0>` gives `Span<u32, N>`.
fn short_type(ty: &str) -> String {
    let (name, arguments) = name_and_arguments(ty);
    let name = name.split("/#").next().unwrap_or(name);
    if arguments.is_empty() {
        name.to_owned()
    } else {
        format!("{name}<{}>", arguments.into_iter().map(short_type).collect::<Vec<_>>().join(", "))
    }
}
