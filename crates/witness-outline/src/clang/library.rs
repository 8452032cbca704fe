//! Loads libclang as the program runs, so that building witness needs none.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_longlong, c_uint, c_ulonglong};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use clang_sys::*;

/// Declares the functions that are used, and how to load them.
macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Library {
            fn open(path: &Path) -> Result<Self> {
                // SAFETY: the types are those of clang-c/Index.h, which are stable, and the library is never unloaded.
                unsafe {
                    let library = Box::leak(Box::new(libloading::Library::new(path)?));
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}

functions! {
    fn clang_createIndex(c_int, c_int) -> CXIndex;
    fn clang_disposeIndex(CXIndex);
    fn clang_parseTranslationUnit(
        CXIndex, *const c_char, *const *const c_char, c_int, *mut CXUnsavedFile, c_uint, CXTranslationUnit_Flags
    ) -> CXTranslationUnit;
    fn clang_disposeTranslationUnit(CXTranslationUnit);
    fn clang_getTranslationUnitCursor(CXTranslationUnit) -> CXCursor;
    fn clang_getNumDiagnostics(CXTranslationUnit) -> c_uint;
    fn clang_getDiagnostic(CXTranslationUnit, c_uint) -> CXDiagnostic;
    fn clang_getDiagnosticSeverity(CXDiagnostic) -> CXDiagnosticSeverity;
    fn clang_getDiagnosticLocation(CXDiagnostic) -> CXSourceLocation;
    fn clang_getDiagnosticSpelling(CXDiagnostic) -> CXString;
    fn clang_getCString(CXString) -> *const c_char;
    fn clang_disposeString(CXString);
    fn clang_visitChildren(CXCursor, CXCursorVisitor, CXClientData) -> c_uint;
    fn clang_getCursorExtent(CXCursor) -> CXSourceRange;
    fn clang_getCursorLocation(CXCursor) -> CXSourceLocation;
    fn clang_getRangeStart(CXSourceRange) -> CXSourceLocation;
    fn clang_getRangeEnd(CXSourceRange) -> CXSourceLocation;
    fn clang_getExpansionLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    fn clang_getCursorSpelling(CXCursor) -> CXString;
    fn clang_getCursorReferenced(CXCursor) -> CXCursor;
    fn clang_getCursorDefinition(CXCursor) -> CXCursor;
    fn clang_getCanonicalCursor(CXCursor) -> CXCursor;
    fn clang_getCursorSemanticParent(CXCursor) -> CXCursor;
    fn clang_getSpecializedCursorTemplate(CXCursor) -> CXCursor;
    fn clang_getTemplateCursorKind(CXCursor) -> CXCursorKind;
    fn clang_isExpression(CXCursorKind) -> c_uint;
    fn clang_isDeclaration(CXCursorKind) -> c_uint;
    fn clang_isInvalid(CXCursorKind) -> c_uint;
    fn clang_getCursorUSR(CXCursor) -> CXString;
    fn clang_Cursor_getMangling(CXCursor) -> CXString;
    fn clang_Cursor_getNumArguments(CXCursor) -> c_int;
    fn clang_Cursor_getArgument(CXCursor, c_uint) -> CXCursor;
    fn clang_Cursor_getVarDeclInitializer(CXCursor) -> CXCursor;
    fn clang_Cursor_hasVarDeclGlobalStorage(CXCursor) -> c_int;
    fn clang_CXXMethod_isDefaulted(CXCursor) -> c_uint;
    fn clang_CXXConstructor_isCopyConstructor(CXCursor) -> c_uint;
    fn clang_CXXConstructor_isMoveConstructor(CXCursor) -> c_uint;
    fn clang_getCursorType(CXCursor) -> CXType;
    fn clang_getCanonicalType(CXType) -> CXType;
    fn clang_getPointeeType(CXType) -> CXType;
    fn clang_getArrayElementType(CXType) -> CXType;
    fn clang_isPODType(CXType) -> c_uint;
    fn clang_getTypeDeclaration(CXType) -> CXCursor;
    fn clang_equalTypes(CXType, CXType) -> c_uint;
    fn clang_Cursor_Evaluate(CXCursor) -> CXEvalResult;
    fn clang_EvalResult_getKind(CXEvalResult) -> CXEvalResultKind;
    fn clang_EvalResult_isUnsignedInt(CXEvalResult) -> c_uint;
    fn clang_EvalResult_getAsUnsigned(CXEvalResult) -> c_ulonglong;
    fn clang_EvalResult_getAsLongLong(CXEvalResult) -> c_longlong;
    fn clang_EvalResult_getAsDouble(CXEvalResult) -> f64;
    fn clang_EvalResult_dispose(CXEvalResult);
}

/// What to do where there is none.
pub const INSTALL_LIBCLANG: &str =
    "install clang and libclang, as with `apt install clang`, or name libclang's file in LIBCLANG_PATH";

impl Library {
    /// The one that `LIBCLANG_PATH` names, or else the compiler's own, or else any.
    pub fn for_compiler(compiler: &Path) -> Result<&'static Self> {
        static LOADED: Mutex<BTreeMap<PathBuf, &'static Library>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(library) = loaded.get(compiler) {
            return Ok(library);
        }
        let own = beside(compiler).filter(|_| std::env::var_os("LIBCLANG_PATH").is_none());
        let any = || load_manually().map(|found| found.path().to_owned());
        let path = own.map_or_else(any, Ok).map_err(|_| anyhow!("there is no libclang; {INSTALL_LIBCLANG}"))?;
        let library = Self::open(&path).with_context(|| format!("cannot use {}", path.display()))?;
        Ok(loaded.entry(compiler.to_owned()).or_insert(Box::leak(Box::new(library))))
    }
}

fn beside(compiler: &Path) -> Option<PathBuf> {
    let real = compiler.canonicalize().ok()?;
    let toolchain = real.parent()?.parent()?;
    let is_libclang = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let rest = name.strip_prefix("libclang").unwrap_or("?");
        let rest = rest.trim_start_matches(|next: char| next == '-' || next.is_ascii_digit());
        rest.starts_with(std::env::consts::DLL_SUFFIX)
    };
    let entries = ["lib", "bin"].into_iter().filter_map(|folder| toolchain.join(folder).read_dir().ok()).flatten();
    entries.flatten().map(|entry| entry.path()).filter(is_libclang).filter(|path| path.is_file()).min()
}
