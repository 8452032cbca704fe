//! What the MCP library leaves to us of JSON-RPC: batches, errors for what is no message, and a bare `initialize`.

use rmcp::RoleServer;
use rmcp::service::RxJsonRpcMessage;
use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const MAX_BATCH: usize = 100;

/// What a client sent in one line or one request body.
pub struct Incoming {
    pub is_batch: bool,
    pub messages: Vec<Value>,
    /// The replies to the parts that are no messages.
    pub errors: Vec<Value>,
}

impl Incoming {
    pub fn parse(bytes: &[u8]) -> Self {
        let (is_batch, parts) = match serde_json::from_slice(bytes) {
            Err(cause) => return Self::refused(PARSE_ERROR, &format!("Parse error: {cause}")),
            Ok(Value::Array(parts)) if parts.is_empty() || parts.len() > MAX_BATCH => {
                return Self::refused(INVALID_REQUEST, &format!("a batch holds 1 to {MAX_BATCH} messages"));
            }
            Ok(Value::Array(parts)) => (true, parts),
            Ok(message) => (false, vec![message]),
        };
        let mut incoming = Self { is_batch, messages: Vec::new(), errors: Vec::new() };
        for mut message in parts {
            if message["method"] == "initialize" {
                if is_batch {
                    incoming.errors.push(invalid(&message, "`initialize` cannot be part of a batch"));
                    continue;
                }
                complete_initialize(&mut message);
            }
            let is_notification = message["method"].is_string() && message.get("id").is_none();
            if serde_json::from_value::<RxJsonRpcMessage<RoleServer>>(message.clone()).is_ok() {
                incoming.messages.push(message);
            } else if !is_notification {
                incoming.errors.push(invalid(&message, "Invalid Request"));
            }
        }
        incoming
    }

    fn refused(code: i32, why: &str) -> Self {
        Self { is_batch: false, messages: Vec::new(), errors: vec![error(&Value::Null, code, why)] }
    }
}

/// The id that a reply will bear, if the message is a request.
pub fn request_id(message: &Value) -> Option<&Value> {
    message.get("method")?;
    message.get("id").filter(|id| !id.is_null())
}

pub fn invalid(message: &Value, why: &str) -> Value {
    let id = &message["id"];
    error(if id.is_string() || id.is_number() { id } else { &Value::Null }, INVALID_REQUEST, why)
}

fn error(id: &Value, code: i32, why: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": why } })
}

/// Hand-written clients leave out the parameters.
fn complete_initialize(message: &mut Value) {
    let params = &mut message["params"];
    if params.is_null() {
        *params = json!({});
    }
    let Some(params) = params.as_object_mut() else { return };
    // The first version, which every client knows.
    params.entry("protocolVersion").or_insert(json!("2024-11-05"));
    params.entry("capabilities").or_insert(json!({}));
    params.entry("clientInfo").or_insert(json!({ "name": "unknown", "version": "0" }));
}
