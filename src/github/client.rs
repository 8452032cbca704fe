//! GitHub's REST API, blocking, with its paging, rate limits and passing faults.
//!
//! octocrab carries the requests. Its typed calls are not used: they hide the headers that say how
//! long to wait, and update comments with the wrong method.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LINK, RETRY_AFTER};
use http::{HeaderMap, Method, Request, StatusCode, Uri};
use octocrab::{Octocrab, ReqwestClientConfig};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::retry::{Again, retry};

/// The largest answer that is read, an artifact included.
pub const MAX_BODY_BYTES: u64 = 512 << 20;
/// A rate limit that lasts longer is an error.
const MAX_WAIT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// It includes the time that an upload takes.
const READ_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Client {
    /// By origin. Making one reads all of the system's certificates.
    transports: RefCell<HashMap<String, Octocrab>>,
    runtime: Runtime,
    token: Option<String>,
    /// `API/repos/OWNER/REPO`.
    repository_url: String,
    api_url: String,
}

/// An answer that is not a success.
#[derive(Debug)]
struct Refusal {
    status: StatusCode,
    message: String,
    /// Set if this is a rate limit.
    wait: Option<Duration>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GitHub answered {}: {}", self.status.as_u16(), self.message)?;
        self.wait.map_or(Ok(()), |wait| write!(f, " (rate limited for {} s)", wait.as_secs()))
    }
}

impl std::error::Error for Refusal {}

/// The status of a refusal. A rate limit counts as 429, though GitHub may send it as 403.
pub fn status(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| if refusal.wait.is_some() { 429 } else { refusal.status.as_u16() })
}

/// Whether the request may have taken effect although it failed.
pub fn is_uncertain(error: &anyhow::Error) -> bool {
    status(error).is_none_or(|status| status >= 500)
}

/// A fault, or a clash with another job.
pub fn may_pass(error: &anyhow::Error) -> bool {
    is_uncertain(error) || status(error) == Some(422)
}

/// Repeats `change`, which looks before it writes, while the write fails in a way that `may_pass`.
/// Its outer error is that of the look, which has been repeated already.
pub fn persist<T>(mut change: impl FnMut() -> Result<Result<T>>, may_pass: fn(&anyhow::Error) -> bool) -> Result<T> {
    retry(|| change().map_or_else(|error| Ok(Err(error)), |written| written.map(Ok)), may_pass)?
}

impl Client {
    pub fn new(api_url: &str, repository: &str, token: Option<String>) -> Result<Self> {
        let api_url = api_url.trim_end_matches('/').to_owned();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            transports: RefCell::default(),
            runtime,
            token,
            repository_url: format!("{api_url}/repos/{repository}"),
            api_url,
        })
    }

    /// The login of the token's owner.
    pub fn login(&self) -> Result<String> {
        let user: Value = parse(&self.request(Method::GET, &format!("{}/user", self.api_url), JSON, &[])?.1)?;
        user["login"].as_str().map(str::to_owned).context("GitHub named no user")
    }

    /// `path` starts with `/`, below the repository. So does every other path here.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        parse(&self.download(path)?)
    }

    pub fn download(&self, path: &str) -> Result<Vec<u8>> {
        Ok(self.request(Method::GET, &self.url(path), JSON, &[])?.1)
    }

    /// The items of up to `max_pages` pages, each fetched when it is needed.
    /// `field` holds them, where a page is an object.
    pub fn pages<T: DeserializeOwned>(
        &self,
        path: String,
        field: Option<&'static str>,
        max_pages: usize,
    ) -> impl Iterator<Item = Result<Vec<T>>> {
        let mut next = Some(format!("{}{}per_page=100", self.url(&path), if path.contains('?') { '&' } else { '?' }));
        let pages = std::iter::from_fn(move || {
            let url = next.take()?;
            Some(self.request(Method::GET, &url, JSON, &[]).and_then(|(headers, body)| {
                next = next_page(&headers).filter(|next| origin(next).ok() == origin(&url).ok());
                let page: Value = parse(&body)?;
                <Vec<T> as serde::Deserialize>::deserialize(field.map_or(&page, |field| &page[field]))
                    .context(UNEXPECTED)
            }))
        });
        pages.take(max_pages)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str, max_pages: usize) -> Result<Vec<T>> {
        Ok(self.pages(path.to_owned(), None, max_pages).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: &Value) -> Result<T> {
        parse(&self.request(method, &self.url(path), JSON, body.to_string().as_bytes())?.1)
    }

    /// What is already gone counts as deleted.
    pub fn delete(&self, path: &str) -> Result<()> {
        match self.request(Method::DELETE, &self.url(path), JSON, &[]) {
            Err(error) if status(&error) != Some(404) => Err(error),
            _ => Ok(()),
        }
    }

    /// `url` is whole, as a release names it: uploads have a host or a prefix of their own.
    pub fn upload<T: DeserializeOwned>(&self, url: &str, bytes: &[u8]) -> Result<T> {
        parse(&self.request(Method::POST, url, "application/octet-stream", bytes)?.1)
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.repository_url)
    }

    /// A POST that may have taken effect is never sent again: its caller must look first.
    fn request(&self, method: Method, url: &str, content_type: &str, body: &[u8]) -> Result<(HeaderMap, Vec<u8>)> {
        let again = |error: &anyhow::Error| match error.downcast_ref::<Refusal>().and_then(|refusal| refusal.wait) {
            Some(wait) if wait <= MAX_WAIT => Again::After(wait),
            Some(_) => Again::No,
            None => (method != Method::POST && is_uncertain(error)).into(),
        };
        retry(|| self.runtime.block_on(self.exchange(&method, url, content_type, body)), again)
    }

    /// It sends the token to `origin`, and to none that it is redirected to.
    fn transport(&self, origin: &str) -> Result<Octocrab> {
        if let Some(known) = self.transports.borrow().get(origin) {
            return Ok(known.clone());
        }
        let mut builder = Octocrab::builder().base_uri(origin)?.upload_uri(origin)?;
        builder = builder.set_connect_timeout(Some(CONNECT_TIMEOUT)).set_read_timeout(Some(READ_TIMEOUT));
        if let Some(token) = &self.token {
            builder = builder.personal_token(token.as_str());
        }
        // Only reqwest honours `HTTPS_PROXY`, which self-hosted runners often need.
        let transport = builder.build_with_reqwest(ReqwestClientConfig::Default)?;
        self.transports.borrow_mut().insert(origin.to_owned(), transport.clone());
        Ok(transport)
    }

    async fn exchange(
        &self,
        method: &Method,
        url: &str,
        content_type: &str,
        body: &[u8],
    ) -> Result<(HeaderMap, Vec<u8>)> {
        let origin = origin(url)?;
        let mut request = Request::builder().method(method).uri(url).header(ACCEPT, "application/vnd.github+json");
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, content_type).header(CONTENT_LENGTH, body.len());
        }
        let answer = self.transport(&origin)?.execute(request.body(body.to_vec())?).await;
        // octocrab's own message carries a backtrace.
        let cause = |error| anyhow!("cannot reach {origin}: {}", anyhow::Error::from(error).root_cause());
        let (parts, body) = answer.map_err(cause)?.into_parts();
        let body = axum::body::to_bytes(axum::body::Body::new(body), MAX_BODY_BYTES as usize).await;
        let body = Vec::from(body.context("GitHub's answer broke off or is too large")?);
        if parts.status.is_success() {
            return Ok((parts.headers, body));
        }
        let message = explanation(&body).unwrap_or_else(|| parts.status.canonical_reason().unwrap_or("").to_owned());
        Err(Refusal { status: parts.status, wait: rate_limit(parts.status, &parts.headers, &message), message }.into())
    }
}

const JSON: &str = "application/json";
const UNEXPECTED: &str = "GitHub's answer is not what its API documents";

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).context(UNEXPECTED)
}

fn origin(url: &str) -> Result<String> {
    let whole = |uri: Uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?));
    url.parse().ok().and_then(whole).with_context(|| format!("{url} is not a URL"))
}

fn next_page(headers: &HeaderMap) -> Option<String> {
    let link = headers.get(LINK)?.to_str().ok()?.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.to_owned())
}

fn explanation(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    let details = body["errors"].as_array().into_iter().flatten();
    let details = details.filter_map(|detail| detail["message"].as_str().or(detail["code"].as_str()));
    Some(std::iter::once(body["message"].as_str()?).chain(details).collect::<Vec<_>>().join(": "))
}

fn rate_limit(status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let stated = number(RETRY_AFTER.as_str()).or(reset.map(|reset| reset.saturating_sub(now).saturating_add(1)));
    // Where no header says how long, GitHub's documentation asks for a minute.
    let seconds = match status {
        StatusCode::TOO_MANY_REQUESTS => stated.or(Some(60)),
        StatusCode::FORBIDDEN => stated.or(message.contains("rate limit").then_some(60)),
        _ => None,
    };
    seconds.map(Duration::from_secs)
}
