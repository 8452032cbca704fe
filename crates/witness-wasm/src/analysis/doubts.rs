//! The source that one compiled function may lack. That the code around it ran says nothing of it.

use crate::files::Sources;
use crate::matching::View;
use witness_outline::{Extent, Point};

pub struct Doubts<'a> {
    sources: &'a Sources<'a>,
    /// Selective code that has no instruction here, though another copy of the function may have it.
    absent: Vec<&'a Extent>,
}

impl<'a> Doubts<'a> {
    pub fn of(sources: &'a Sources, views: &[View]) -> Self {
        let mut absent = Vec::new();
        for view in views {
            for &(file, owner) in &view.owners {
                let Some((outline, owner)) = sources.outline(file).zip(owner) else { continue };
                let (selective, whole) = (&sources.file(file).selective, &outline.functions[owner].extent);
                let from = selective.partition_point(|part| part.start < whole.start);
                let own = selective[from..].iter().take_while(|part| part.start < whole.end);
                absent.extend(own.filter(|part| view.all_ops_in(part).next().is_none()));
            }
        }
        Self { sources, absent }
    }

    /// `entered` is an arm that was seen to be taken, and so is there.
    pub fn hold(&self, point: Point, entered: Option<&Extent>) -> bool {
        self.sources.file(point.file).doubtful.contains(point)
            || self.absent.iter().any(|&part| part.contains(&point) && Some(part) != entered)
    }
}
