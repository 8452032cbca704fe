//! Which toolchain made a module, and what follows from that where there are no positions to go by.

use super::Module;

/// Go's standard packages, as its linker spells them in names.
const GO_PACKAGES: &str = "archive_tar archive_zip bufio bytes cmp compress_bzip2 compress_flate compress_gzip \
    compress_lzw compress_zlib container_heap container_list container_ring context crypto crypto_aes crypto_cipher \
    crypto_des crypto_dsa crypto_ecdh crypto_ecdsa crypto_ed25519 crypto_elliptic crypto_fips140 crypto_hkdf crypto_hmac \
    crypto_md5 crypto_mlkem crypto_pbkdf2 crypto_rand crypto_rc4 crypto_rsa crypto_sha1 crypto_sha256 crypto_sha3 \
    crypto_sha512 crypto_subtle crypto_tls crypto_x509 crypto_x509_pkix database_sql database_sql_driver embed encoding \
    encoding_asn1 encoding_base32 encoding_base64 encoding_binary encoding_csv encoding_gob encoding_hex encoding_json \
    encoding_pem encoding_xml errors flag fmt hash hash_adler32 hash_crc32 hash_crc64 hash_fnv hash_maphash html \
    html_template image image_color image_draw image_gif image_jpeg image_png io io_fs io_ioutil iter log log_slog maps \
    math math_big math_bits math_cmplx math_rand math_rand_v2 mime mime_multipart net net_http net_netip net_textproto \
    net_url os os_exec os_signal path path_filepath reflect regexp regexp_syntax runtime runtime_debug runtime_metrics \
    runtime_pprof runtime_trace slices sort strconv strings sync sync_atomic syscall syscall_js testing text_scanner \
    text_tabwriter text_template text_template_parse time unicode unicode_utf16 unicode_utf8 unique weak";
/// The starts of the names of its inner packages, of the comparisons that it writes, and of its assembly.
const GO_INNER: &str = "internal_ vendor_golang type_. go_buildid _rt0_wasm wasm_pc_f_loop gcWriteBarrier";
const GO_ASSEMBLY: &str = "callRet cmpbody memchr memcmp memeqbody";

#[derive(Clone, Copy, PartialEq)]
pub enum Producer {
    Rust,
    Clang,
    Zig,
    Go,
    AssemblyScript,
    Unknown,
}

impl Producer {
    /// A module has the producers of its libraries too, so clang's name counts last.
    pub fn of(module: &Module) -> Self {
        let names = |start: &str| module.producers.iter().any(|name| name.to_lowercase().starts_with(start));
        let is_assemblyscript = (0..module.imports.len() + module.bodies.len())
            .any(|index| module.name(index as u32).is_some_and(|name| name.starts_with("~lib/")));
        let has_section =
            |wanted: &str| module.sections.iter().any(|s| s.custom.is_some_and(|(name, _)| name == wanted));
        match () {
            () if names("go cmd/compile") || has_section("go:buildid") => Self::Go,
            () if names("rust") => Self::Rust,
            () if names("zig") => Self::Zig,
            () if is_assemblyscript => Self::AssemblyScript,
            () if module.producers.iter().any(|name| name.contains("clang")) => Self::Clang,
            () => Self::Unknown,
        }
    }

    /// What to do about a module that has no positions.
    pub fn advice(self, module: &Module) -> String {
        let build = match self {
            Self::Go => {
                return "Go writes none for WebAssembly; choose functions by name, as with --include 'fn:main.*'"
                    .into();
            }
            _ if module.custom("sourceMappingURL").is_some() => {
                return "name its source map in `debug` (--debug)".into();
            }
            _ if module.custom("external_debug_info").is_some() => {
                return "name its debug file in `debug` (--debug)".into();
            }
            Self::AssemblyScript => return "build with --sourceMap, and name the map in `debug` (--debug)".into(),
            Self::Rust => "build with -g, or with `debug = true` in the Cargo profile",
            Self::Clang => "build with -g",
            Self::Zig => "build with -fno-strip",
            Self::Unknown => "build with -g or its like",
        };
        format!("{build}, and if you strip it, name the unstripped file in `debug` (--debug)")
    }

    /// Whether a name alone shows that a function is the toolchain's, and not to be measured by default.
    pub fn owns(self, function: &str) -> bool {
        let package = function.split('.').next().unwrap_or_default();
        let standard = package.split("_internal").next().unwrap_or_default();
        if self == Self::AssemblyScript {
            return function.trim_start_matches("start:").starts_with("~lib/");
        }
        self == Self::Go
            && (GO_PACKAGES.split(' ').any(|known| known == standard)
                || GO_INNER.split(' ').any(|start| function.starts_with(start))
                || GO_ASSEMBLY.split(' ').any(|known| known == function))
    }
}
