//! XML as a tree. Namespaces are dropped, and no entity is expanded but XML's own.

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

const MAX_DEPTH: usize = 256;
const MAX_ELEMENTS: usize = 2_000_000;
/// The XHTML elements that end a line.
const BLOCKS: [&str; 13] = ["p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote"];

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The text before its first child.
    text: String,
    /// The text between it and the next element.
    tail: String,
}

impl Element {
    fn of(start: &BytesStart) -> Result<Self> {
        let mut element = Self { name: start.local_name().into_inner().to_owned(), ..Self::default() };
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned();
            element.attributes.push((attribute.key.local_name().into_inner().to_owned(), value));
        }
        Ok(element)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The children of each child that has this name.
    pub fn under<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name).flat_map(|child| &child.children)
    }

    /// Itself and all that it holds, in the order of the file.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|next| waiting.extend(next.children.iter().rev())))
    }

    pub fn own_text(&self) -> &str {
        self.text.trim()
    }

    /// What a reader of this XHTML sees, with a line for each block.
    pub fn prose(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn write(&self, out: &mut String) {
        let gap = match self.name.as_str() {
            "td" | "th" => " ",
            name if BLOCKS.contains(&name) => "\n",
            _ => "",
        };
        out.extend([gap, &self.text.replace('\n', " ")]);
        for child in &self.children {
            child.write(out);
            out.push_str(&child.tail.replace('\n', " "));
        }
        out.push_str(gap);
    }
}

/// The root element.
pub(super) fn parse(bytes: &[u8]) -> Result<Element> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]).into_owned();
    let declared = match Reader::from_str(&head).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(|label| label.into_owned()),
        _ => None,
    };
    // Text that was saved again as UTF-8 often keeps its old declaration.
    let declared = declared.filter(|_| str::from_utf8(bytes).is_err());
    let encoding = declared.and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
    let (text, encoding, is_malformed) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    ensure!(!is_malformed, "it is not valid {}; export it as UTF-8", encoding.name());
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    read(&mut reader).with_context(|| {
        let before = text.bytes().take(reader.buffer_position() as usize);
        format!("line {}", before.filter(|&byte| byte == b'\n').count() + 1)
    })
}

fn read(reader: &mut Reader<&[u8]>) -> Result<Element> {
    let (mut open, mut elements) = (Vec::<Element>::new(), 0);
    loop {
        let text = match reader.read_event()? {
            Event::Start(start) => {
                elements += 1;
                ensure!(open.len() < MAX_DEPTH, "its elements nest deeper than the limit of {MAX_DEPTH}");
                ensure!(elements <= MAX_ELEMENTS, "it has more elements than the limit of {MAX_ELEMENTS}");
                open.push(Element::of(&start)?);
                continue;
            }
            Event::End(_) => {
                let ended = open.pop().context("an element ends that never began")?;
                let Some(parent) = open.last_mut() else {
                    return check_end(reader).map(|()| ended);
                };
                parent.children.push(ended);
                continue;
            }
            Event::Text(text) => text.xml10_content().into_owned(),
            Event::CData(text) => text.xml10_content().into_owned(),
            Event::GeneralRef(reference) => quick_xml::escape::unescape(&format!("&{};", &*reference))?.into_owned(),
            Event::Eof => bail!("it is not XML, or it is cut short"),
            _ => continue,
        };
        if let Some(Element { text: own, children, .. }) = open.last_mut() {
            children.last_mut().map_or(own, |last| &mut last.tail).push_str(&text);
        }
    }
}

fn check_end(reader: &mut Reader<&[u8]>) -> Result<()> {
    loop {
        match reader.read_event()? {
            Event::Eof => return Ok(()),
            Event::Start(_) => bail!("it holds several XML documents; give each a file of its own"),
            _ => {}
        }
    }
}
