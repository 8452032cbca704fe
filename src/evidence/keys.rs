//! Ed25519 secret keys, raw or PEM, and key files.

use std::io::Read;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, KeypairBytes};
use ed25519_dalek::{Signer, SigningKey};
use witness_verify::{Envelope, PublicKey, read_pem};

use witness_io::files;

const MAX_KEY_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum KeyFormat {
    /// 64 bytes for the secret key and 32 for the public one
    #[default]
    Raw,
    /// PKCS#8 and SPKI, which cosign and OpenSSL read
    Pem,
}

pub struct SecretKey(SigningKey);

fn read_key<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<T> {
    parse(&files::read_at_most(path, MAX_KEY_BYTES)?).with_context(|| format!("cannot use the key {}", path.display()))
}

impl SecretKey {
    pub fn generate() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| anyhow!("the system gave no random numbers: {error}"))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn read(path: &Path) -> Result<Self> {
        read_key(path, Self::parse)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let key = match (read_pem(bytes)?, bytes.try_into()) {
            (Some(pem), _) if pem.tag() == "PUBLIC KEY" => {
                bail!("it is a public key, and signing needs the secret one")
            }
            (Some(pem), _) => {
                SigningKey::from_pkcs8_der(pem.contents()).ok().context("it is not a plain PKCS#8 Ed25519 key")?
            }
            (None, Ok(pair)) => SigningKey::from_keypair_bytes(pair).ok().context("its two halves are not one pair")?,
            (None, Err(_)) => bail!("it has {} bytes, and a secret key is 64 raw bytes or PEM", bytes.len()),
        };
        Ok(Self(key))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey::from(&self.0.verifying_key())
    }

    /// The file of an envelope around `statement`.
    pub fn seal(&self, statement: &[u8], keyid: Option<String>) -> Result<Vec<u8>> {
        Envelope::seal(statement, |message| self.sign(message), keyid)
    }

    pub(super) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }

    /// Writes both files or neither, and replaces none.
    pub fn save(&self, secret: &Path, public: &Path, format: KeyFormat) -> Result<()> {
        let secret_bytes = match format {
            KeyFormat::Raw => self.0.to_keypair_bytes().to_vec(),
            // OpenSSL does not read the later form, which holds the public key too.
            KeyFormat::Pem => KeypairBytes { secret_key: self.0.to_bytes(), public_key: None }
                .to_pkcs8_pem(LineEnding::LF)
                .map_err(|error| anyhow!("cannot encode the key: {error}"))?
                .as_bytes()
                .to_vec(),
        };
        let public_bytes = match format {
            KeyFormat::Raw => self.public().raw()?,
            KeyFormat::Pem => self.public().pem()?,
        };
        create(secret, &secret_bytes, 0o600)?;
        create(public, &public_bytes, 0o644).inspect_err(|_| drop(std::fs::remove_file(secret)))
    }
}

fn create(path: &Path, bytes: &[u8], #[cfg_attr(not(unix), expect(unused_variables))] mode: u32) -> Result<()> {
    witness_io::outputs::refuse_inside_evidence(path)?;
    ensure!(path.symlink_metadata().is_err(), "{} already exists, and a key is never overwritten", path.display());
    let create = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut draft = builder.prefix(".witness-").tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist_noclobber(path)?;
        Ok(())
    };
    create().with_context(|| format!("cannot write {}", path.display()))
}

pub fn read_public_key(path: &Path) -> Result<PublicKey> {
    // An archive is larger than any key, and that is not what is wrong with it.
    let mut start = Vec::new();
    if path.is_file()
        && std::fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut start)).is_ok()
        && let Some(what) = witness_verify::mistaken::for_a_key(&start)
    {
        anyhow::bail!("cannot use the key {}: {what}", path.display());
    }
    read_key(path, PublicKey::parse)
}
