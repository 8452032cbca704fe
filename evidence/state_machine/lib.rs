//! The order of messages that a TLS 1.3 client accepts (RFC 8446, appendix A.1), without the cryptography.

#![no_std]

#[path = "../panic.rs"]
mod panic;
mod tests;

#[derive(Clone, Copy)]
pub enum State {
    WaitServerHello,
    WaitExtensions,
    WaitCertificate,
    WaitCertificateVerify,
    WaitFinished,
    Connected,
}

#[derive(Clone, Copy)]
pub enum Message {
    HelloRetryRequest,
    ServerHello { version: u16, accepts_psk: bool },
    EncryptedExtensions,
    Certificate { trusted: bool, name_matches: bool },
    CertificateVerify { signature_valid: bool },
    Finished { mac_valid: bool },
}

pub enum Alert {
    UnexpectedMessage = 10,
    BadCertificate = 42,
    IllegalParameter = 47,
    DecryptError = 51,
}

const TLS_1_3: u16 = 0x0304;

pub struct Client {
    state: State,
    offered_psk: bool,
    resumed: bool,
    retried: bool,
}

impl Client {
    pub fn new(offered_psk: bool) -> Self {
        Self { state: State::WaitServerHello, offered_psk, resumed: false, retried: false }
    }

    pub fn receive(&mut self, message: Message) -> Result<State, Alert> {
        self.state = match (self.state, message) {
            (State::WaitServerHello, Message::HelloRetryRequest) if !self.retried => {
                self.retried = true;
                State::WaitServerHello
            }
            (State::WaitServerHello, Message::ServerHello { version, accepts_psk }) => {
                if version != TLS_1_3 || (accepts_psk && !self.offered_psk) {
                    return Err(Alert::IllegalParameter);
                }
                self.resumed = accepts_psk;
                State::WaitExtensions
            }
            (State::WaitExtensions, Message::EncryptedExtensions) => {
                if self.resumed {
                    State::WaitFinished
                } else {
                    State::WaitCertificate
                }
            }
            (State::WaitCertificate, Message::Certificate { trusted, name_matches }) => {
                if !(trusted && name_matches) {
                    return Err(Alert::BadCertificate);
                }
                State::WaitCertificateVerify
            }
            (State::WaitCertificateVerify, Message::CertificateVerify { signature_valid }) => {
                if !signature_valid {
                    return Err(Alert::DecryptError);
                }
                State::WaitFinished
            }
            (State::WaitFinished, Message::Finished { mac_valid }) => {
                if !mac_valid {
                    return Err(Alert::DecryptError);
                }
                State::Connected
            }
            _ => return Err(Alert::UnexpectedMessage),
        };
        Ok(self.state)
    }
}
