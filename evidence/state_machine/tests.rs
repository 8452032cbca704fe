//! Each test gives 0 once the client is connected, or the number of its alert.

use super::Message::*;
use super::{Client, Message, State};

const HELLO: Message = ServerHello { version: 0x0304, accepts_psk: false };
const RESUMING_HELLO: Message = ServerHello { version: 0x0304, accepts_psk: true };
const FINISHED: Message = Finished { mac_valid: true };
const FULL: [Message; 5] = [
    HELLO,
    EncryptedExtensions,
    Certificate { trusted: true, name_matches: true },
    CertificateVerify { signature_valid: true },
    FINISHED,
];

fn handshake(offered_psk: bool, flights: &[&[Message]]) -> u32 {
    let mut client = Client::new(offered_psk);
    match flights.iter().copied().flatten().try_fold(State::WaitServerHello, |_, &message| client.receive(message)) {
        Ok(State::Connected) => 0,
        Ok(_) => panic!("the handshake neither finished nor failed"),
        Err(alert) => alert as u32,
    }
}

#[unsafe(no_mangle)]
extern "C" fn with_hello(version: u16, offered_psk: bool, accepts_psk: bool) -> u32 {
    let rest: &[Message] = if accepts_psk { &[EncryptedExtensions, FINISHED] } else { &FULL[1..] };
    handshake(offered_psk, &[&[ServerHello { version, accepts_psk }], rest])
}

#[unsafe(no_mangle)]
extern "C" fn with_retries(count: usize) -> u32 {
    handshake(false, &[&[HelloRetryRequest; 2][..count], &FULL])
}

#[unsafe(no_mangle)]
extern "C" fn with_proofs(trusted: bool, name_matches: bool, signature_valid: bool, mac_valid: bool) -> u32 {
    let proofs = [Certificate { trusted, name_matches }, CertificateVerify { signature_valid }, Finished { mac_valid }];
    handshake(false, &[&FULL[..2], &proofs])
}

#[unsafe(no_mangle)]
extern "C" fn without_message(index: usize) -> u32 {
    handshake(false, &[&FULL[..index], &FULL[index + 1..]])
}

#[unsafe(no_mangle)]
extern "C" fn with_message_twice(index: usize) -> u32 {
    handshake(false, &[&FULL[..=index], &FULL[index..]])
}

#[unsafe(no_mangle)]
extern "C" fn with_certificate_after_resuming() -> u32 {
    handshake(true, &[&[RESUMING_HELLO], &FULL[1..]])
}
