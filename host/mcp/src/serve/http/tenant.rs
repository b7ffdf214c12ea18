//! A tenant, and the token that stands for it.

use std::{fmt, io};

use planhost::{Scope, ScopeBuilder};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq as _;

/// Those who share one token, and with it a scope and its runs.
#[derive(Clone)]
pub struct Tenant {
    pub(super) name: String,
    pub(super) token: TokenDigest,
    pub(super) scope: Scope,
}

impl Tenant {
    /// Builds `scope` under this name. No two tenants of a server may have the same name or token.
    pub fn new(name: &str, token: &str, scope: ScopeBuilder) -> Result<Self, planhost::Error> {
        let scope = scope.tenant(name).build()?;
        Ok(Self { name: name.to_owned(), token: TokenDigest::of(token), scope })
    }
}

impl fmt::Debug for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tenant").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Digests all have one length, so comparing them tells nothing of a token's.
#[derive(Clone)]
pub struct TokenDigest([u8; 32]);

impl TokenDigest {
    pub fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }

    /// In constant time.
    pub fn matches(&self, other: &Self) -> bool {
        self.0.as_slice().ct_eq(other.0.as_slice()).into()
    }
}

/// 192 bits from the operating system, in hexadecimal.
pub fn random_token() -> io::Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
