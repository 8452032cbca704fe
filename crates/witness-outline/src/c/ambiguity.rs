//! C and C++ cannot be parsed without knowing what each name is. Where the grammar would guess wrong about a
//! decision, it is shown other text of the same length.

use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::{Node, Parser, Tree};

use crate::parse::syntax::{is_logical, operands};

/// Mending one comparison can make the grammar misread the next.
const MAX_PARSES: usize = 8;

/// Such as `FUNC(void, COM_CODE)` and `P2VAR(uint8, AUTOMATIC, COM_DATA)`, which stand for types.
static AUTOSAR_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)\b(?:FUNC|VAR|CONST|(?:CONST|FUNC_)?P2(?:VAR|CONST))\s*(\([\w\s*]+(?:,\s*[A-Z][A-Z0-9_]*\s*){1,3}\))",
    )
    .expect("valid")
});

pub fn parse(parser: &mut Parser, text: &[u8], has_templates: bool) -> Option<Tree> {
    let mut shown = text.to_vec();
    // The grammar can read `(a) && b` as a cast of `& &b`. It has no such doubt about `||`.
    for start in memchr::memmem::find_iter(text, b"&&") {
        let is_qualifier =
            matches!(text[start + 2..].trim_ascii_start(), [b'{' | b';' | b'=' | b'>' | b',' | b')', ..]);
        if text[..start].trim_ascii_end().ends_with(b")") && !is_qualifier {
            shown[start..start + 2].copy_from_slice(b"||");
        }
    }
    for arguments in AUTOSAR_TYPE.captures_iter(text).filter_map(|found| found.get(1)) {
        shown[arguments.range()].fill(b' ');
    }
    let mut tree = parser.parse(&shown, None)?;
    for _ in (1..MAX_PARSES).filter(|_| has_templates) {
        let token = |at: usize| tree.root_node().descendant_for_byte_range(at, at + 1);
        let misread: Vec<usize> =
            memchr::memchr_iter(b'<', &shown).filter(|&at| token(at).and_then(hides_conditions).is_some()).collect();
        if misread.is_empty() {
            break;
        }
        misread.into_iter().for_each(|at| shown[at] = b'>');
        tree = parser.parse(&shown, None)?;
    }
    Some(tree)
}

/// `x < low || x > (high)` reads as a call of a template. Taking a real one for comparisons is the safe mistake,
/// since the decision then fails to match and is listed.
fn hides_conditions(bracket: Node) -> Option<()> {
    let list = bracket.parent().filter(|list| list.kind() == "template_argument_list")?;
    let decides = |argument: Node| is_logical(argument) || argument.kind() == "conditional_expression";
    let template = operands(list).any(decides).then(|| list.parent())??;
    // `x > ::high`, and not `enable_if<A && B>::type`.
    let stands_apart =
        template.next_sibling().is_some_and(|next| next.kind() == "::" && next.start_byte() > list.end_byte());
    (matches!(template.kind(), "template_function" | "template_method") || stands_apart).then_some(())
}
