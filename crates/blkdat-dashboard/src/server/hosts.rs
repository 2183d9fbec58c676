//! The Host check. A page from elsewhere can point its own name at this server (DNS rebinding), but
//! its requests then carry that name. An IP address cannot be rebound.

use std::net::IpAddr;

use axum::http::uri::Authority;

pub fn is_allowed(header: &str, allowed: &[String]) -> bool {
    let Ok(authority) = header.parse::<Authority>() else { return false };
    let host = authority.host();
    let is_host = |name: &str| [host, header].iter().any(|given| given.eq_ignore_ascii_case(name));
    let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    let is_known = is_address || is_host("localhost") || allowed.iter().any(|name| is_host(name));
    is_known && !header.contains('@')
}
