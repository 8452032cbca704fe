//! A signer who lies: edits evidence, and then signs it properly.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use witness::evidence::{self, Request, Signer, Target};
use witness_core::model::sha256_hex;
use witness_verify::{FileSet, Verification};

use super::sample;
use crate::support::Scratch;

pub const INDEX: &str = "index.dsse.json";
pub const ENVELOPE: &str = "leap/signed.dsse.json";
const TEST_RESULT: &str = "leap/test-result.dsse.json";

fn payload(envelope: &[u8]) -> Value {
    let envelope: Value = serde_json::from_slice(envelope).unwrap();
    serde_json::from_slice(&STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap()).unwrap()
}

pub fn seal(statement: &Value) -> Vec<u8> {
    sample::key().seal(statement.to_string().as_bytes(), None).unwrap()
}

/// Makes `report_sha256` fit the report again.
pub fn rehash(statement: &mut Value) {
    if let Some(mut report) = statement.pointer("/predicate/report").cloned() {
        report.sort_all_objects();
        statement["predicate"]["report_sha256"] = sha256_hex(report.to_string()).into();
    }
}

/// `--check-content` of a file or a folder, against the sample's key.
pub fn check(path: &std::path::Path) -> Verification {
    evidence::verify(&Request {
        target: Target::Any(path),
        signer: Signer::Key(sample::key().public()),
        bundle: None,
        trusted_root: None,
        module: None,
        commit: None,
        check_content: true,
        replay: None,
        allow_partial: false,
    })
}

pub fn check_bytes(bytes: &[u8]) -> Verification {
    check(&Scratch::new().write("signed", bytes).path("signed"))
}

#[derive(Clone)]
pub struct Forger(pub FileSet);

impl Forger {
    pub fn new() -> Self {
        Self(sample::files())
    }

    pub fn of_another_version() -> Self {
        Self::new().claiming_another_version()
    }

    /// Also drops the pages, so that no rendered file can give a forgery away.
    pub fn claiming_another_version(mut self) -> Self {
        self.0.retain(|path, _| !path.starts_with(witness::render::pages::FOLDER) && !path.ends_with(".html"));
        self.edit("suite.json", |record| record["witness_version"] = "1.1.0".into());
        // That release said nothing of the commit, or of what its gates demanded.
        let forget = |value: &mut Value| {
            value.as_object_mut().unwrap().retain(|key, _| !["provenance", "gates", "modules"].contains(&key.as_str()));
        };
        self.edit("suite.json", forget).edit(INDEX, |index| forget(&mut index["predicate"]));
        let summary = String::from_utf8(self.0["SUMMARY.txt"].clone()).unwrap();
        let (title, figures) = (summary.lines().next().unwrap(), summary.split_once("\n\n").unwrap().1);
        self.put("SUMMARY.txt", format!("{title}\n\n{figures}"));
        self.edit_report(|report| report["witness_version"] = "1.1.0".into());
        self
    }

    /// A JSON file, or an envelope's statement.
    pub fn get(&self, path: &str) -> Value {
        if path.ends_with(".dsse.json") {
            payload(&self.0[path])
        } else {
            serde_json::from_slice(&self.0[path]).unwrap()
        }
    }

    /// Changes what `get` gives, and with it every copy and digest of that, apart from the index.
    pub fn edit(&mut self, path: &str, change: impl FnOnce(&mut Value)) -> &mut Self {
        let mut value = self.get(path);
        change(&mut value);
        let bytes = if path.ends_with(".dsse.json") { seal(&value) } else { value.to_string().into() };
        let digest = sha256_hex(&bytes);
        self.0.insert(path.into(), bytes);
        if path == ENVELOPE {
            self.0.insert("leap/predicate.json".into(), value.to_string().into());
            self.0.insert("leap/report.json".into(), value["predicate"]["report"].to_string().into());
        } else if path == "leap/run.json" {
            let mut results = self.get(TEST_RESULT);
            results["predicate"]["configuration"][0]["digest"]["sha256"] = digest.into();
            self.put(TEST_RESULT, seal(&results));
        }
        self
    }

    pub fn edit_report(&mut self, change: impl FnOnce(&mut Value)) -> &mut Self {
        self.edit(ENVELOPE, |statement| {
            change(&mut statement["predicate"]["report"]);
            rehash(statement);
        })
    }

    pub fn put(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> &mut Self {
        self.0.insert(path.into(), bytes.into());
        self
    }

    /// Signs a new index over the files as they now are.
    pub fn signed(&mut self) -> &FileSet {
        let files = self.0.iter().filter(|(path, _)| *path != INDEX);
        let subjects =
            files.map(|(path, bytes)| json!({"name": path, "digest": {"sha256": sha256_hex(bytes)}})).collect();
        &self.edit(INDEX, |index| index["subject"] = subjects).0
    }

    pub fn check(&mut self) -> Verification {
        let scratch = Scratch::new();
        for (path, bytes) in self.signed() {
            scratch.write(path, bytes);
        }
        check(scratch.root())
    }

    #[track_caller]
    pub fn is_caught(&mut self, reason: &str) {
        let verification = self.check();
        let text = verification.text();
        assert!(!verification.ok && text.starts_with("FAILED") && text.contains(reason), "no `{reason}` in:\n{text}");
    }
}

/// The place of every value within `value`, as a JSON pointer.
pub fn pointers(value: &Value) -> Vec<String> {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let below = |(step, member): (String, &Value)| {
        [String::new()].into_iter().chain(pointers(member)).map(move |rest| format!("/{step}{rest}"))
    };
    members.into_iter().flat_map(below).collect()
}
