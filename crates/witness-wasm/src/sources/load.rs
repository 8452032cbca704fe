//! Reads the files in scope, and those that they bring in.

use rayon::prelude::*;
use witness_core::model::ScopeRule;
use witness_outline::{FileId, Import};

use super::{SourceText, Sources};
use crate::read::join_paths;

/// One file brings in another, each by its name.
struct Inclusion {
    from: String,
    to: String,
}

impl Sources<'_> {
    pub(super) fn load(&mut self, is_test_build: bool) {
        let mut inclusions: Vec<Inclusion> = Vec::new();
        let mut done = 0;
        while done < self.files.len() {
            self.read_new_files(is_test_build);
            let found: Vec<Inclusion> = self.files.values().skip(done).flat_map(|file| self.inclusions(file)).collect();
            done = self.files.len();
            for inclusion in found {
                self.add_unless_known(inclusion.to.clone());
                let file = &mut self.files[self.by_name[&self.locator.usual_name(inclusion.to.clone())][0]];
                if !file.is_rust() && !file.is_c {
                    (file.is_included, file.is_read) = (true, false);
                }
                inclusions.push(inclusion);
            }
        }
        self.read_new_files(is_test_build);
        self.leave_out_modules(&inclusions, |file| &file.unused_imports, false);
        self.leave_out_modules(&inclusions, |file| &file.test_imports, is_test_build);
    }

    pub(super) fn read_new_files(&mut self, is_test_build: bool) {
        let (locator, premises) = (&self.locator, self.premises);
        let unread: Vec<(FileId, &mut SourceText)> =
            self.files.iter_mut().filter(|(_, file)| file.is_in_scope() && !file.is_read).collect();
        unread.into_par_iter().for_each(|(id, file)| {
            file.points.sort_unstable();
            file.read(id, locator, premises);
            file.configure(premises, is_test_build);
        });
    }

    fn inclusions(&self, file: &SourceText) -> Vec<Inclusion> {
        let imports = file.outline.iter().flat_map(|outline| &outline.imports);
        let names = imports.filter_map(|import| self.resolve(&file.name, import));
        names.map(|to| Inclusion { from: file.name.clone(), to }).collect()
    }

    /// The file that `import` in the file `from` means.
    fn resolve(&self, from: &str, import: &Import) -> Option<String> {
        let (folder, file) = from.rsplit_once('/').unwrap_or(("", from));
        let own_folder = match file.strip_suffix(".rs") {
            None | Some("lib" | "main" | "mod") => String::new(),
            Some(stem) => format!("{stem}/"),
        };
        let mut names =
            import.candidates.iter().map(|path| join_paths(folder, &path.replace(Import::OWN_FOLDER, &own_folder)));
        names.find(|name| self.by_name.contains_key(name) || self.locator.exists(name))
    }

    /// Takes out the Rust modules that only `imports` bring in, with the modules below them, unless they have code.
    fn leave_out_modules(
        &mut self,
        inclusions: &[Inclusion],
        imports: fn(&SourceText) -> &Vec<Import>,
        even_with_code: bool,
    ) {
        let mut modules: Vec<String> = Vec::new();
        for file in self.files.values() {
            modules.extend(imports(file).iter().filter_map(|import| self.resolve(&file.name, import)));
        }
        modules.retain(|name| name.ends_with(".rs"));
        let folder = |module: &str| format!("{}/", module.trim_end_matches(".rs").trim_end_matches("/mod"));
        let is_inside = |name: &str| modules.iter().any(|module| module == name || name.starts_with(&folder(module)));
        let is_needed = |name: &str| inclusions.iter().any(|Inclusion { from, to }| to == name && !is_inside(from));
        for file in self.files.values_mut() {
            if file.is_in_scope()
                && is_inside(&file.name)
                && !is_needed(&file.name)
                && (even_with_code || file.points.is_empty())
            {
                file.left_out = Some((ScopeRule::TestCode, None));
                file.outline = None;
                file.written = None;
            }
        }
    }
}
