//! One body of rustc's typed tree, as `-Zunpretty=thir-flat` prints it. Fields that are not needed may come and go.

use anyhow::{Context, Result, ensure};

use super::dump::{Node, Span, definition};
use super::facts::Asks;

/// An expression of any other kind might branch in a way that is not known here.
const KINDS: &str = "Scope Box If Call ByUse Deref Binary LogicalOp Unary Cast Use NeverToAny PointerCoercion Loop Let \
    Match Block Assign AssignOp Field Index VarRef UpvarRef Borrow RawBorrow Break Continue Return Become ConstBlock \
    Repeat Array Tuple Adt PlaceTypeAscription ValueTypeAscription Closure Literal NonHirLiteral ZstLiteral NamedConst \
    ConstParam StaticRef InlineAsm OffsetOf ThreadLocalRef Yield Reborrow";

pub struct Thir<'n, 'a> {
    /// Such as `app::{impl#0}::half::{closure#0}`.
    pub path: String,
    /// Otherwise it is the value of a constant or a static.
    pub is_function: bool,
    /// The type of its `self`, without references.
    pub receiver: Option<&'a str>,
    /// Operands come before what uses them, and the last is the whole body.
    pub exprs: Vec<Expr<'n, 'a>>,
    /// The guards of its arms.
    pub guards: Vec<usize>,
    /// Each `let`, and those with `else`.
    pub lets: Vec<Span<'a>>,
    pub let_elses: Vec<Span<'a>>,
    pub node: &'n Node<'a>,
}

pub struct Expr<'n, 'a> {
    pub kind: &'n Node<'a>,
    pub ty: &'n Node<'a>,
    pub span: Span<'a>,
}

/// The text of each body, so that only one at a time needs to be parsed.
pub fn bodies(text: &str) -> Vec<&str> {
    let mut starts: Vec<usize> = memchr::memmem::find_iter(text.as_bytes(), "\nDefId(").collect();
    starts.insert(0, 0);
    starts.push(text.len());
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).filter(|body| !body.trim().is_empty()).collect()
}

impl<'n, 'a> Thir<'n, 'a> {
    pub fn of(nodes: &'n [Node<'a>]) -> Result<Self> {
        let [name, node] = nodes else { anyhow::bail!("it is not a list of bodies") };
        let (path, _) = definition(name.head).context("a body has no name")?;
        let mut exprs = Vec::new();
        for expr in &node.field("exprs")?.children {
            let own = Expr { kind: expr.field("kind")?, ty: expr.field("ty")?, span: Span::of(expr.field("span")?)? };
            let kind = own.kind.head;
            ensure!(KINDS.split(' ').any(|known| known == kind), "it has an expression of the unknown kind `{kind}`");
            ensure!(own.operands().all(|operand| operand < exprs.len()), "its expressions are out of order");
            exprs.push(own);
        }
        let mut guards = Vec::new();
        for arm in &node.field("arms")?.children {
            guards.extend(arm.field("guard")?.inner().and_then(|guard| guard.number_after('e')));
        }
        ensure!(guards.iter().all(|&guard| guard < exprs.len()), "a guard is no expression");
        let has_self = |parameter: &&Node| parameter.get("self_kind").is_some_and(|kind| kind.head == "Some");
        let receiver = node.field("params")?.children.iter().find(has_self).and_then(|own| own.get("ty"));
        let lets =
            node.field("stmts")?.children.iter().filter_map(|own| own.get("kind")).filter(|own| own.head == "Let");
        let let_elses = lets.clone().filter(|own| own.get("else_block").is_some_and(|block| block.head == "Some"));
        Ok(Self {
            path,
            is_function: node.field("body_type")?.head == "Fn",
            receiver: receiver.map(|ty| ty.head.trim_start_matches("&'{erased} ").trim_start_matches("mut ")),
            exprs,
            guards,
            lets: lets.map(|own| Span::of(own.field("span")?)).collect::<Result<_>>()?,
            let_elses: let_elses.map(|own| Span::of(own.field("span")?)).collect::<Result<_>>()?,
            node,
        })
    }

    /// Past what only marks a scope or a type.
    pub fn bare(&self, mut index: usize) -> usize {
        while matches!(self.exprs[index].kind.head, "Scope" | "Use" | "NeverToAny" | "ValueTypeAscription")
            && let Some(inner) = self.exprs[index].operands().next()
        {
            index = inner;
        }
        index
    }

    /// The body of an `async fn` only makes its future, and that of any other function is a block.
    pub fn is_async(&self) -> bool {
        self.exprs.len().checked_sub(1).is_some_and(|last| self.exprs[self.bare(last)].kind.head == "Closure")
    }

    /// The operand that a field of an expression names.
    pub fn operand(&self, index: usize, field: &str) -> Result<usize> {
        let operand = self.exprs[index].kind.field(field)?.number_after('e');
        Ok(self.bare(operand.with_context(|| format!("`{field}` is no expression"))?))
    }

    pub fn arms_of(&self, expr: &Expr) -> Result<Vec<&'n Node<'a>>> {
        let all = &self.node.field("arms")?.children;
        let arm = |id: &Node| id.number_after('a').and_then(|index| all.get(index)).context("an arm is missing");
        expr.kind.field("arms")?.children.iter().map(arm).collect()
    }

    /// Whether the body of an arm is `match x {}`, which nothing reaches.
    pub fn is_ruled_out(&self, arm: &Node) -> bool {
        let body = arm.get("body").and_then(|body| body.number_after('e')).filter(|&own| own < self.exprs.len());
        body.and_then(|own| self.exprs[self.value_of(own)].kind.get("arms"))
            .is_some_and(|arms| arms.children.is_empty())
    }

    /// Past blocks that hold nothing else, too.
    pub fn value_of(&self, index: usize) -> usize {
        let inward = |&index: &usize| self.only_expression(&self.exprs[index]).map(|inner| self.bare(inner));
        std::iter::successors(Some(self.bare(index)), inward).last().unwrap_or(index)
    }

    /// The expression that is all of a block.
    pub fn only_expression(&self, block: &Expr) -> Option<usize> {
        let block = self.node.get("blocks")?.children.get(block.kind.get("block")?.number_after('b')?)?;
        let only = block.get("expr")?.inner()?.number_after('e').filter(|&only| only < self.exprs.len())?;
        block.get("stmts")?.children.is_empty().then_some(only)
    }
}

impl Expr<'_, '_> {
    /// Without those in its blocks and arms.
    pub fn operands(&self) -> impl Iterator<Item = usize> {
        self.kind.all().filter(|own| !matches!(own.key, "ty" | "adt_def")).filter_map(|own| own.number_after('e'))
    }

    pub fn operator(&self) -> &str {
        self.kind.get("op").map_or("", |op| op.head)
    }

    pub fn is_truth(&self) -> bool {
        self.ty.head == "bool"
    }

    /// Otherwise it only holds others, or is `()`.
    pub fn may_have_code(&self) -> bool {
        !matches!(self.kind.head, "Scope" | "Block" | "Use" | "NeverToAny")
            && (self.kind.head, self.ty.head) != ("Tuple", "()")
    }

    pub fn is_jump(&self) -> bool {
        let source = self.kind.get("match_source").map_or("", |source| source.head);
        matches!(self.kind.head, "Return" | "Break" | "Continue" | "Become" | "Yield")
            || matches!(source, "TryDesugar" | "AwaitDesugar")
    }

    /// For a call, whether it is written as one. Otherwise it is an operator, or the compiler added it.
    pub fn is_written_call(&self) -> bool {
        self.kind.get("from_hir_call").is_some_and(|flag| flag.head == "true")
    }

    /// For a call, whether it is an operator between truth values, of which some are behind references.
    pub fn is_operator_on_truths(&self) -> bool {
        let types = self.kind.get("ty").and_then(|callee| callee.children.get(1)).map(|list| &list.children[..]);
        let is_truth = |ty: &Node| ty.head.replace("&'{erased} ", "").replace("mut ", "") == "bool";
        !self.is_written_call() && matches!(types, Some([left, right]) if is_truth(left) && is_truth(right))
    }

    /// The function that it names, and whether that is of this crate.
    pub fn function(&self) -> Option<(String, bool)> {
        definition(self.ty.inner().filter(|_| self.ty.head == "FnDef")?.head)
    }
}

/// `None` for a pattern that only wraps others, or whose text says all.
pub fn asks(pattern: &Node) -> Result<Option<Asks>> {
    let (kind, ty) = (pattern.field("kind")?, pattern.field("ty")?.head);
    Ok(Some(match kind.head {
        "Binding" | "Leaf" | "Array" => Asks::Nothing,
        "Variant" if is_infallible(ty) && kind.field("variant_index")?.head == "0" => Asks::Nothing,
        "Variant" => Asks::Form,
        "Slice" => {
            let has_elements =
                ["prefix", "suffix"].iter().any(|&end| kind.get(end).is_some_and(|own| own.inner().is_some()));
            if has_elements || kind.field("slice")?.head == "None" { Asks::Form } else { Asks::Nothing }
        }
        "Constant" => number(kind, ty).map_or(Asks::Value, |value| between(Some(value), Some(value))),
        "Range" => {
            let range = kind.inner().context("a range has no ends")?;
            let end = |end: &Node| if end.head == "Finite" { number(end, ty).map(Some) } else { Some(None) };
            let is_open = i128::from(range.field("end")?.head == "Excluded");
            match (end(range.field("lo")?), end(range.field("hi")?)) {
                (Some(low), Some(high)) => match (low, high.map(|high| high.saturating_sub(is_open))) {
                    (low, high) if is_whole_range(low, high, ty) => Asks::Nothing,
                    (low, high) => between(low, high),
                },
                _ => Asks::Value,
            }
        }
        _ => return Ok(None),
    }))
}

/// Whether `ty` is a `Result` whose error has no values.
fn is_infallible(ty: &str) -> bool {
    let error = ty.strip_suffix('>').and_then(|own| own.rsplit_once(", "));
    ["std::result::Result<", "core::result::Result<"].iter().any(|name| ty.starts_with(name))
        && error
            .is_some_and(|(_, error)| matches!(error, "!" | "std::convert::Infallible" | "core::convert::Infallible"))
}

fn between(low: Option<i128>, high: Option<i128>) -> Asks {
    Asks::Between(low.map(|low| low.to_string()), high.map(|high| high.to_string()))
}

fn is_whole_range(low: Option<i128>, high: Option<i128>, ty: &str) -> bool {
    if ty == "usize" {
        return low.is_none_or(|low| low == 0) && high.is_none();
    }
    let Some(bits) = ty.get(1..).and_then(|width| width.parse::<u32>().ok()).filter(|bits| (8..=64).contains(bits))
    else {
        return false;
    };
    let least = if ty.starts_with('i') { -(1 << (bits - 1)) } else { 0 };
    low.is_none_or(|low| low == least) && high.is_none_or(|high| high == least + (1 << bits) - 1)
}

/// An integer is `Ty(i8, -3_i8)` up to Rust 1.89, and then `Leaf(0xfd)`.
fn number(value: &Node, ty: &str) -> Option<i128> {
    let (sign, width) = ty.split_at_checked(1)?;
    if !matches!(sign, "i" | "u") || !matches!(width, "8" | "16" | "32" | "64" | "size") {
        return None;
    }
    value.all().find_map(|node| match node.head.strip_prefix("0x") {
        Some(digits) => {
            let unused = 128_u32.checked_sub(4 * digits.len() as u32).filter(|_| sign == "i").unwrap_or(0);
            Some(i128::from_str_radix(digits, 16).ok()? << unused >> unused)
        }
        None => node.head.strip_suffix(ty)?.strip_suffix('_')?.parse().ok(),
    })
}
