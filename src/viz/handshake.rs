//! Lets an MCP client start with an `initialize` that leaves out its parameters, as hand-written clients do.

use axum::body::{Body, Bytes};
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequest, Request};
use http::header::CONTENT_LENGTH;
use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::{IntoTransport, Transport};
use serde_json::{Value, json};

/// The message with what it lacks, if it is an `initialize`.
fn completed(mut message: Value) -> Option<Value> {
    (message.get("method")? == "initialize").then_some(())?;
    let params = &mut message["params"];
    if params.is_null() {
        *params = json!({});
    }
    let defaults = [
        // The first version, which every client knows.
        ("protocolVersion", json!("2024-11-05")),
        ("capabilities", json!({})),
        ("clientInfo", json!({ "name": "unknown", "version": "0" })),
    ];
    for (name, default) in defaults {
        params.as_object_mut()?.entry(name).or_insert(default);
    }
    Some(message)
}

/// Refuses a body of more than 2 MB, which is axum's limit.
pub async fn complete_request(request: Request) -> Result<Request, BytesRejection> {
    let (mut head, body) = request.into_parts();
    let bytes = Bytes::from_request(Request::new(body), &()).await?;
    let message = serde_json::from_slice(&bytes).ok().and_then(completed);
    head.headers.remove(CONTENT_LENGTH);
    Ok(Request::from_parts(head, message.map_or(Body::from(bytes), |message| message.to_string().into())))
}

pub fn stdio() -> impl Transport<RoleServer, Error = std::io::Error> {
    Completing(IntoTransport::<RoleServer, std::io::Error, _>::into_transport(rmcp::transport::stdio()))
}

struct Completing<T>(T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for Completing<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.0.receive().await?;
        let whole = completed(json!(message)).and_then(|whole| serde_json::from_value(whole).ok());
        Some(whole.unwrap_or(message))
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.0.close().await
    }
}
