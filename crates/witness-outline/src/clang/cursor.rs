//! A safe view of libclang's syntax tree.
//!
//! SAFETY, for every call here: a [`Cursor`] borrows the [`Parsed`] unit that it points into, and libclang's functions
//! take a cursor of any kind.

use std::ffi::{CStr, CString};
use std::ops::Range;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use clang_sys::*;

use super::library::Library;

pub struct Parsed {
    library: &'static Library,
    index: CXIndex,
    unit: CXTranslationUnit,
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    library: &'a Library,
    raw: CXCursor,
}

impl Library {
    fn text(&self, string: CXString) -> String {
        let start = unsafe { (self.clang_getCString)(string) };
        let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned());
        unsafe { (self.clang_disposeString)(string) };
        text.unwrap_or_default()
    }

    fn offset(&self, location: CXSourceLocation) -> Option<u32> {
        let (mut file, mut offset) = (null_mut(), 0);
        unsafe { (self.clang_getExpansionLocation)(location, &mut file, null_mut(), null_mut(), &mut offset) };
        (!file.is_null()).then_some(offset)
    }
}

impl Parsed {
    /// `text` is preprocessed, so libclang opens no file.
    pub fn new(library: &'static Library, text: &[u8], flags: &[String]) -> Result<Self> {
        let flags = flags.iter().map(|flag| CString::new(flag.as_str())).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let name = c"unit".as_ptr();
        let mut file = CXUnsavedFile { Filename: name, Contents: text.as_ptr().cast(), Length: text.len().try_into()? };
        let (count, index) = (pointers.len().try_into()?, unsafe { (library.clang_createIndex)(0, 0) });
        let unit =
            unsafe { (library.clang_parseTranslationUnit)(index, name, pointers.as_ptr(), count, &mut file, 1, 0) };
        let parsed = Self { library, index, unit };
        ensure!(!unit.is_null(), "libclang refuses its flags");
        Ok(parsed)
    }

    /// With its offset. One about a flag that this libclang does not know has none, and is passed over.
    pub fn first_error(&self) -> Option<(u32, String)> {
        let library = self.library;
        (0..unsafe { (library.clang_getNumDiagnostics)(self.unit) }).find_map(|index| unsafe {
            let diagnostic = (library.clang_getDiagnostic)(self.unit, index);
            let offset = library.offset((library.clang_getDiagnosticLocation)(diagnostic))?;
            let is_error = (library.clang_getDiagnosticSeverity)(diagnostic) >= CXDiagnostic_Error;
            is_error.then(|| (offset, library.text((library.clang_getDiagnosticSpelling)(diagnostic))))
        })
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor { library: self.library, raw: unsafe { (self.library.clang_getTranslationUnitCursor)(self.unit) } }
    }
}

impl Drop for Parsed {
    fn drop(&mut self) {
        unsafe {
            (self.library.clang_disposeTranslationUnit)(self.unit);
            (self.library.clang_disposeIndex)(self.index);
        }
    }
}

impl Cursor<'_> {
    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn is_expression(self) -> bool {
        unsafe { (self.library.clang_isExpression)(self.kind()) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { (self.library.clang_isDeclaration)(self.kind()) != 0 }
    }

    pub fn is_function(self) -> bool {
        let members = [CXCursor_CXXMethod, CXCursor_Constructor, CXCursor_Destructor, CXCursor_ConversionFunction];
        members.contains(&self.kind()) || [CXCursor_FunctionDecl, CXCursor_FunctionTemplate].contains(&self.kind())
    }

    pub fn is_constructor(self) -> bool {
        [self.kind(), unsafe { (self.library.clang_getTemplateCursorKind)(self.raw) }].contains(&CXCursor_Constructor)
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn collect(child: CXCursor, _: CXCursor, list: CXClientData) -> CXChildVisitResult {
            unsafe { &mut *list.cast::<Vec<CXCursor>>() }.push(child);
            CXChildVisit_Continue
        }
        let mut list: Vec<CXCursor> = Vec::new();
        unsafe { (self.library.clang_visitChildren)(self.raw, collect, (&raw mut list).cast()) };
        list.into_iter().map(|raw| Self { raw, ..self }).collect()
    }

    /// The children that are expressions.
    pub fn operands(self) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.is_expression()).collect()
    }

    /// `None` for what is written nowhere, such as a default argument at a call.
    pub fn bytes(self) -> Option<Range<u32>> {
        let library = self.library;
        let extent = unsafe { (library.clang_getCursorExtent)(self.raw) };
        let (start, end) = unsafe { ((library.clang_getRangeStart)(extent), (library.clang_getRangeEnd)(extent)) };
        let whole = || Some(library.offset(start)?..library.offset(end)?);
        // A function with `auto` parameters has no start, and so no extent.
        let from_name = || Some(self.location()?..self.children().last()?.bytes()?.end);
        whole().or_else(|| self.is_function().then(from_name)?)
    }

    /// The offset of its name.
    pub fn location(self) -> Option<u32> {
        self.library.offset(unsafe { (self.library.clang_getCursorLocation)(self.raw) })
    }

    pub fn spelling(self) -> String {
        self.library.text(unsafe { (self.library.clang_getCursorSpelling)(self.raw) })
    }

    /// The same for one declaration in every unit, and different for each overload and specialisation.
    pub fn signature(self) -> String {
        self.library.text(unsafe { (self.library.clang_getCursorUSR)(self.raw) })
    }

    pub fn symbol(self) -> String {
        self.library.text(unsafe { (self.library.clang_Cursor_getMangling)(self.raw) })
    }

    fn related(self, function: unsafe extern "C" fn(CXCursor) -> CXCursor) -> Option<Self> {
        let raw = unsafe { function(self.raw) };
        (unsafe { (self.library.clang_isInvalid)(raw.kind) } == 0).then_some(Self { raw, ..self })
    }

    pub fn referenced(self) -> Option<Self> {
        self.related(self.library.clang_getCursorReferenced)
    }

    pub fn definition(self) -> Option<Self> {
        self.related(self.library.clang_getCursorDefinition)
    }

    pub fn first_declaration(self) -> Option<Self> {
        self.related(self.library.clang_getCanonicalCursor)
    }

    /// The class, namespace or function that a declaration belongs to.
    pub fn parent(self) -> Option<Self> {
        self.related(self.library.clang_getCursorSemanticParent)
    }

    /// What it is an instantiation of.
    pub fn template(self) -> Option<Self> {
        self.related(self.library.clang_getSpecializedCursorTemplate)
    }

    pub fn initializer(self) -> Option<Self> {
        self.related(self.library.clang_Cursor_getVarDeclInitializer)
    }

    /// The arguments of a call, or the parameters of a function.
    pub fn arguments(self) -> Vec<Self> {
        let count = unsafe { (self.library.clang_Cursor_getNumArguments)(self.raw) }.max(0) as u32;
        let argument =
            |index: u32| Self { raw: unsafe { (self.library.clang_Cursor_getArgument)(self.raw, index) }, ..self };
        (0..count).map(argument).collect()
    }

    pub fn is_static_variable(self) -> bool {
        unsafe { (self.library.clang_Cursor_hasVarDeclGlobalStorage)(self.raw) == 1 }
    }

    /// The compiler writes it, asked to or not.
    pub fn is_defaulted(self) -> bool {
        unsafe { (self.library.clang_CXXMethod_isDefaulted)(self.raw) != 0 }
    }

    pub fn copies_or_moves(self) -> bool {
        let tests =
            [self.library.clang_CXXConstructor_isCopyConstructor, self.library.clang_CXXConstructor_isMoveConstructor];
        tests.iter().any(|test| unsafe { test(self.raw) } != 0)
    }

    fn own_type(self) -> CXType {
        unsafe { (self.library.clang_getCanonicalType)((self.library.clang_getCursorType)(self.raw)) }
    }

    /// Behind any `typedef`.
    pub fn type_kind(self) -> CXTypeKind {
        self.own_type().kind
    }

    pub fn has_type_of(self, other: Self) -> bool {
        unsafe { (self.library.clang_equalTypes)(self.own_type(), other.own_type()) != 0 }
    }

    /// The name of the class that it points to.
    pub fn pointed_class(self) -> Option<String> {
        let pointee = unsafe { (self.library.clang_getPointeeType)(self.own_type()) };
        let class = Self { raw: unsafe { (self.library.clang_getTypeDeclaration)(pointee) }, ..self };
        (pointee.kind == CXType_Record).then(|| class.spelling())
    }

    /// Whether making a value of its type needs no constructor.
    pub fn is_plain_data(self) -> bool {
        unsafe { (self.library.clang_isPODType)(self.own_type()) != 0 }
    }

    /// The class that is its type, or that of its elements.
    pub fn class(self) -> Option<Self> {
        let element = unsafe { (self.library.clang_getArrayElementType)(self.own_type()) };
        let own = if element.kind == CXType_Invalid { self.own_type() } else { element };
        (own.kind == CXType_Record)
            .then(|| Self { raw: unsafe { (self.library.clang_getTypeDeclaration)(own) }, ..self })
    }

    /// Its value, if the compiler knows it and it is a whole number.
    pub fn number(self) -> Option<i128> {
        self.evaluate().and_then(|(value, is_exact)| is_exact.then_some(value))
    }

    /// The same, with 1 for any other constant that counts as true, and whether the number is its very value.
    pub fn evaluate(self) -> Option<(i128, bool)> {
        let library = self.library;
        let result = unsafe { (library.clang_Cursor_Evaluate)(self.raw) };
        if result.is_null() {
            return None;
        }
        unsafe {
            // libclang gives only the low 64 bits.
            let is_wide = [CXType_Int128, CXType_UInt128, CXType_LongDouble].contains(&self.type_kind());
            let value = match (library.clang_EvalResult_getKind)(result) {
                _ if is_wide => None,
                CXEval_Int if (library.clang_EvalResult_isUnsignedInt)(result) != 0 => {
                    Some(((library.clang_EvalResult_getAsUnsigned)(result).into(), true))
                }
                CXEval_Int => Some(((library.clang_EvalResult_getAsLongLong)(result).into(), true)),
                CXEval_Float => Some((((library.clang_EvalResult_getAsDouble)(result) != 0.0).into(), false)),
                CXEval_StrLiteral => Some((1, false)),
                _ => None,
            };
            (library.clang_EvalResult_dispose)(result);
            value
        }
    }
}
