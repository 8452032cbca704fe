//! A remote's address without its credentials, in one spelling for every way to clone it.

/// GitHub's and GitLab's tokens start so. Some proxies take one as a part of the path.
const TOKEN_PREFIXES: [&str; 6] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-"];

/// `https://HOST/PATH`. `None` for a folder, for a remote helper, and wherever a credential could be left.
pub fn public(remote: &str) -> Option<String> {
    let (is_web, authority, path) = match remote.split_once("://") {
        Some((scheme, rest)) => {
            let scheme = scheme.to_ascii_lowercase();
            if !["https", "http", "ssh", "git", "git+ssh", "ssh+git"].contains(&scheme.as_str()) {
                return None;
            }
            let (authority, path) = rest.split_once('/')?;
            (scheme.starts_with("http"), authority, path)
        }
        // As scp writes it: `git@host:path`.
        None => remote.split_once(':').map(|(authority, path)| (false, authority, path))?,
    };
    // A password with a `/` or a `:` in it would reach into the path.
    if path.contains('@') || authority.contains(['/', '?', '#']) {
        return None;
    }
    let server = authority.rsplit('@').next()?.to_ascii_lowercase();
    let (host, port) = server.split_once(':').unwrap_or((&server, ""));
    let path = path.split(['?', '#', ';']).next()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);

    let is_of = |text: &str, others: &str| text.chars().all(|c| c.is_alphanumeric() || others.contains(c));
    // One letter is a drive of Windows.
    let is_host = host.len() > 1 && is_of(host, ".-_") && port.bytes().all(|byte| byte.is_ascii_digit());
    let holds_token = path.split('/').any(|part| TOKEN_PREFIXES.iter().any(|prefix| part.starts_with(prefix)));
    if !is_host || path.is_empty() || !is_of(path, "/._-~%+") || holds_token {
        return None;
    }
    let port = if is_web && !["", "80", "443"].contains(&port) { format!(":{port}") } else { String::new() };
    Some(format!("https://{host}{port}/{path}"))
}
