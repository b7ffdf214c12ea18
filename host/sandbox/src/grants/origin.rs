//! Origins, and the addresses that a grant of one may lead to.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use url::{Host, Url};

/// A scheme, a host and a port. As a pattern, it may stand for the host's subdomains instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub tls: bool,
    pub host: Host,
    pub port: u16,
    pub wildcard: bool,
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "an origin is http:// or https://, a host or *.host, and perhaps a port";
        let wildcard = text.contains("://*.");
        let url = Url::parse(&text.replacen("://*.", "://", 1)).map_err(|_| FORM)?;
        let bare = url.username().is_empty()
            && url[url::Position::AfterPort..] == *"/"
            && url.password().is_none();
        let host = match url.host() {
            Some(Host::Domain(name)) if !name.contains('*') => Host::Domain(name.to_owned()),
            Some(address @ (Host::Ipv4(_) | Host::Ipv6(_))) if !wildcard => address.to_owned(),
            _ => return Err(FORM),
        };
        match (url.scheme(), url.port_or_known_default()) {
            ("http" | "https", Some(port)) if bare => {
                Ok(Self { tls: url.scheme() == "https", host, port, wildcard })
            }
            _ => Err(FORM),
        }
    }
}

impl Origin {
    /// Whether all that `other` stands for, this does too.
    pub fn covers(&self, other: &Self) -> bool {
        let subdomain = match (&self.host, &other.host) {
            (Host::Domain(parent), Host::Domain(name)) => name
                .strip_suffix(parent.as_str())
                .is_some_and(|labels| labels.len() > 1 && labels.ends_with('.')),
            _ => false,
        };
        self == other
            || (self.wildcard && subdomain && (self.tls, self.port) == (other.tls, other.port))
    }

    /// What belongs in the `Host` header.
    pub fn authority(&self) -> String {
        match (self.tls, self.port) {
            (true, 443) | (false, 80) => self.host.to_string(),
            (_, port) => format!("{}:{port}", self.host),
        }
    }

    pub fn ip(&self) -> Option<IpAddr> {
        match self.host {
            Host::Domain(_) => None,
            Host::Ipv4(ip) => Some(ip.into()),
            Host::Ipv6(ip) => Some(ip.into()),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, any) =
            (if self.tls { "https" } else { "http" }, if self.wildcard { "*." } else { "" });
        write!(f, "{scheme}://{any}{}", self.authority())
    }
}

/// The addresses that a request for one origin may connect to.
pub(crate) enum AllowedAddresses {
    /// The operator listed the origin itself, wherever it may be.
    Anywhere,
    /// Only a wildcard matched, and anyone who owns a subdomain can point it at a private address.
    PublicOr(Vec<IpAddr>),
}

impl AllowedAddresses {
    /// `None` if no grant covers `target`.
    pub fn of<'a>(
        target: &Origin,
        grants: impl Iterator<Item = &'a Origin> + Clone,
    ) -> Option<Self> {
        if grants.clone().any(|grant| grant == target) {
            return Some(Self::Anywhere);
        }
        let same_service =
            grants.clone().filter(|grant| (grant.tls, grant.port) == (target.tls, target.port));
        let listed = same_service.filter_map(Origin::ip).collect();
        grants.into_iter().any(|grant| grant.covers(target)).then_some(Self::PublicOr(listed))
    }

    pub fn allows(&self, address: IpAddr) -> bool {
        match (self, address.to_canonical()) {
            (Self::Anywhere, _) => true,
            (Self::PublicOr(listed), address) if listed.contains(&address) => true,
            (_, IpAddr::V4(address)) => is_public_v4(address),
            (_, IpAddr::V6(address)) => is_public_v6(address),
        }
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, protocol assignments, benchmarking, multicast and reserved.
    let special = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4 carry an IPv4 address, which is where the packets end up.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(text: &str) -> Origin {
        text.parse().unwrap()
    }

    fn reaches(grants: &[&str], target: &str, address: &str) -> bool {
        let grants: Vec<_> = grants.iter().copied().map(origin).collect();
        AllowedAddresses::of(&origin(target), grants.iter())
            .is_some_and(|allowed| allowed.allows(address.parse().unwrap()))
    }

    #[test]
    fn spellings_of_one_origin_are_equal() {
        assert_eq!(origin("HTTPS://Example.COM:443/").to_string(), "https://example.com");
        assert_eq!(origin("http://2130706433:81"), origin("http://127.0.0.1:81"));
    }

    #[test]
    fn more_or_less_than_an_origin_is_refused() {
        let faulty = "example.com * https://* https://a.*.com ftp://a.com https://a.com/v1 https://a.com?q \
                      https://a.com@b.com https://*.10.0.0.1 localhost:80";
        for text in faulty.split_whitespace() {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_wildcard_covers_subdomains_on_its_scheme_and_port() {
        let covered = |target| origin("https://*.example.com").covers(&origin(target));
        assert!(
            ["https://a.example.com", "https://a.b.example.com", "https://*.b.example.com"]
                .into_iter()
                .all(covered)
        );
        let others = "https://example.com https://badexample.com https://a.example.com.evil.test \
                      http://a.example.com https://a.example.com:8443";
        assert!(!others.split_whitespace().any(covered));
    }

    #[test]
    fn a_wildcard_never_reaches_a_private_address_that_is_not_listed() {
        let (wildcard, target) = ("https://*.example.com", "https://a.example.com");
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 224.0.0.1 \
                       255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
        for address in private.split_whitespace() {
            assert!(!reaches(&[wildcard], target, address), "{address}");
            assert!(reaches(&[wildcard, target], target, address), "{address}");
        }
        for address in [
            "93.184.216.34",
            "172.32.0.1",
            "2606:2800::1",
            "::ffff:93.184.216.34",
            "64:ff9b::5db8:d822",
        ] {
            assert!(reaches(&[wildcard], target, address), "{address}");
        }
        assert!(reaches(&[wildcard, "https://10.1.2.3"], target, "10.1.2.3"));
        assert!(!reaches(&[wildcard, "https://10.1.2.3:8443"], target, "10.1.2.3"));
        assert!(!reaches(&["https://10.1.2.3"], target, "10.1.2.3"));
    }
}
