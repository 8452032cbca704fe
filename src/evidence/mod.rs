//! Makes and signs evidence, and brings it from the disk to `witness-verify`.

mod assemble;
mod folder;
mod given_module;
mod gzip;
mod key_bundle;
mod keys;
mod pack;
mod readable;
mod reseal;
mod sigstore;
mod time;
mod verify;

pub use assemble::{Suite, assemble};
pub use folder::{locate, open, open_whole, pack_folder};
pub use key_bundle::{KeyBundle, sign_with_key};
pub use keys::{KeyFormat, SecretKey, read_public_key};
pub use pack::pack;
pub use reseal::reseal;
pub use sigstore::{Identity, Instance, Signer, sign_keyless};
pub use time::now;
pub use verify::{Request, Target, verify};
