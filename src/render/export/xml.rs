//! A tree of XML elements, in which users' text stays text.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use witness_core::text::plain;

#[derive(Default)]
pub struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    children: Vec<Element>,
    text: String,
}

/// XML has no way to write control characters or these two.
fn legal(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((name, legal(&value.to_string())));
        self
    }

    pub fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn saying(self, text: &str) -> Self {
        Self { text: text.lines().map(legal).collect::<Vec<_>>().join("\n"), ..self }
    }

    pub fn document(&self) -> anyhow::Result<String> {
        let mut writer = Writer::new_with_indent(Vec::new(), b' ', 1);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        self.write(&mut writer)?;
        Ok(String::from_utf8(writer.into_inner())? + "\n")
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, value)| (*name, value.as_str()));
        let start = writer.create_element(self.name).with_attributes(attributes);
        match (self.children.is_empty(), self.text.is_empty()) {
            (true, true) => start.write_empty(),
            (true, false) => start.write_text_content(BytesText::new(&self.text)),
            _ => start.write_inner_content(|writer| self.children.iter().try_for_each(|child| child.write(writer))),
        }?;
        Ok(())
    }
}
