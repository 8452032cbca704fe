//! Settles every link once all files are read: it carries a result, is listed as carrying none, or is refused.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, bail};
use witness_core::text::{did_you_mean, plain};
use witness_core::trace::{Artifact, Flow, Link, Requirements, Role, Uncounted};
use witness_io::log;

use super::names::{LINK_ADVICE, entry};
use super::reading::{Reading, Relation};
use super::unread;

const MAX_WARNINGS: usize = 5;

pub(super) fn settle(mut reading: Reading) -> Result<Requirements> {
    let mut lost = attach_relations(&mut reading);
    let ids: HashSet<String> = reading.items.iter().map(|item| item.artifact.id.clone()).collect();
    unread::refuse_links(&reading)?;

    let prefixes: HashSet<String> = ids.iter().filter_map(|id| Some(id.split_once(':')?.0.to_lowercase())).collect();
    let withdrawn = reading.items.iter().filter(|item| item.is_withdrawn);
    let withdrawn: HashSet<String> = withdrawn.map(|item| item.artifact.id.clone()).collect();
    let (mut unknown, mut external) = (BTreeMap::new(), BTreeMap::new());
    for item in &mut reading.items {
        let (file, id) = (reading.files[item.file], &item.artifact.id);
        for mut link in std::mem::take(&mut item.artifact.links) {
            let Link { kind, target, .. } = &link;
            let flow = if item.is_withdrawn || withdrawn.contains(target) {
                Some(Flow::None)
            } else {
                link.flow.or_else(|| reading.names.flow(kind))
            };
            let what = || format!("the link `{id}` {kind} `{target}`");
            match (flow, ids.contains(target)) {
                (Some(_), true) => {}
                (None, true) => _ = unknown.entry(kind.clone()).or_insert_with(|| format!("{file}: {}", what())),
                (None | Some(Flow::None), false) => {
                    let reason = "no requirements file defines its target".to_owned();
                    lost.push(Uncounted { file: file.to_owned(), what: what(), reason });
                    continue;
                }
                (Some(flow), false) if is_external(target, &prefixes) => {
                    *external.entry(target.clone()).or_insert(false) |= flow == Flow::Down;
                }
                (Some(_), false) => bail!(
                    "{file}: `{id}` {kind} an unknown id: no requirements file defines `{target}`.{} \
                     Add the file that does to `requirements`, or add {} if such links name no items.",
                    did_you_mean(target, ids.iter().map(String::as_str).collect::<BTreeSet<_>>()),
                    entry("links", kind, "none")
                ),
            }
            link.flow = flow;
            item.artifact.links.push(link);
        }
    }
    if !unknown.is_empty() {
        let lines = unknown.iter().map(|(kind, sample)| {
            let likely = if reading.nesting_keys.contains(kind) { "down" } else { "up" };
            format!("\n  {} for {sample}", entry("links", kind, likely))
        });
        bail!(
            "witness cannot tell whether these links carry a test's result. {LINK_ADVICE}{}",
            lines.collect::<String>()
        );
    }
    warn(&lost);
    note_uncounted_items(&reading);

    let Reading { files, items, mut uncounted, unread_fields, .. } = reading;
    uncounted.extend(lost);
    uncounted.extend(unread_fields.into_iter().map(|(file, name)| Uncounted {
        file: files[file].to_owned(),
        what: format!("the field `{name}`"),
        reason: "it is not read".to_owned(),
    }));
    let (origins, mut artifacts): (Vec<_>, Vec<_>) =
        items.into_iter().map(|item| (files[item.file], item.artifact)).unzip();
    artifacts.extend(external.into_iter().map(|(id, is_beneath)| stand_in(id, is_beneath)));
    Requirements::link(artifacts, uncounted, |index| origins.get(index).unwrap_or(&"another repository"))
}

/// Gives each ReqIF relation to its source. Those that leave the files are returned.
fn attach_relations(reading: &mut Reading) -> Vec<Uncounted> {
    let mut lost = Vec::new();
    for Relation { file, source, link } in std::mem::take(&mut reading.relations) {
        let ends = [&source, &link.target].map(|identifier| {
            let items = reading.objects.get(identifier)?;
            items.iter().find(|&&item| reading.items[item].file == file).or(items.first()).copied()
        });
        let name =
            |end: Option<usize>, identifier: &String| end.map_or(identifier, |i| &reading.items[i].artifact.id).clone();
        let (from, target) = (name(ends[0], &source), name(ends[1], &link.target));
        if let [Some(source), Some(_)] = ends {
            reading.items[source].artifact.links.push(Link { target, ..link });
        } else {
            lost.push(Uncounted {
                file: reading.files[file].to_owned(),
                what: format!("the link `{from}` {} `{target}`", link.kind),
                reason: "one of its ends is in no requirements file".to_owned(),
            });
        }
    }
    lost
}

/// rivet names an artifact of another repository `prefix:ID`. With the prefix of a local id, it is a slip.
fn is_external(target: &str, local_prefixes: &HashSet<String>) -> bool {
    let (prefix, id) = target.split_once(':').unwrap_or_default();
    let is_prefix = !prefix.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_lowercase());
    is_prefix && !id.is_empty() && !local_prefixes.contains(prefix)
}

/// An item of another repository demands nothing, unless one of ours rests on it.
fn stand_in(id: String, is_beneath: bool) -> Artifact {
    Artifact {
        id,
        kind: "external".to_owned(),
        role: if is_beneath { Role::Requirement } else { Role::Structure },
        title: "In another repository".to_owned(),
        reason: (!is_beneath).then(|| "it is in another repository".to_owned()),
        ..Artifact::default()
    }
}

fn warn(lost: &[Uncounted]) {
    for Uncounted { file, what, reason } in lost.iter().take(MAX_WARNINGS) {
        log!("warning: {}", plain(&format!("{file}: {what} does not count: {reason}")));
    }
    if lost.len() > MAX_WARNINGS {
        log!("warning: the matrix lists all {} links that lead out of the requirements files", lost.len());
    }
}

/// The figure of verified requirements does not show what was left out of it.
fn note_uncounted_items(reading: &Reading) {
    let others = reading.items.iter().filter(|item| item.artifact.role != Role::Requirement).count();
    if others > 0 {
        let all = reading.items.len();
        log!("note: items not counted as requirements: {others} of {all}; the matrix gives the reason for each");
    }
}
