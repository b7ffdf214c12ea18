//! The operator's token, and the browsers that have signed in with it.
//!
//! A cookie holds a random session id and never the token. Only digests of either are kept, and
//! they are compared in constant time.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq as _;

pub const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// One more ends the oldest.
const MOST_SESSIONS: usize = 100;

pub struct Sessions {
    token: Digest,
    /// Each with its end, oldest first.
    open: Mutex<VecDeque<(Digest, SystemTime)>>,
}

struct Digest([u8; 32]);

impl Digest {
    fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }

    fn matches(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl Sessions {
    pub fn new(token: &str) -> Self {
        Self { token: Digest::of(token.trim()), open: Mutex::default() }
    }

    pub fn is_token(&self, given: &str) -> bool {
        let given = given.trim();
        !given.is_empty() && self.token.matches(&Digest::of(given))
    }

    /// The id of a new session.
    pub fn open(&self, now: SystemTime) -> Result<String, getrandom::Error> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes)?;
        let id = hex::encode(bytes);
        let mut open = self.open.lock();
        if open.len() == MOST_SESSIONS {
            open.pop_front();
        }
        open.push_back((Digest::of(&id), now + LIFETIME));
        Ok(id)
    }

    pub fn is_open(&self, id: &str, now: SystemTime) -> bool {
        let id = Digest::of(id);
        self.open.lock().iter().any(|(open, end)| open.matches(&id) && now < *end)
    }

    pub fn close(&self, id: &str) {
        let id = Digest::of(id);
        self.open.lock().retain(|(open, _)| !open.matches(&id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_token_opens_nothing() {
        assert!(!Sessions::new("").is_token(""));
        assert!(!Sessions::new(" ").is_token(" "));
    }

    #[test]
    fn a_session_ends_with_its_lifetime_or_when_it_is_the_oldest_of_too_many() {
        let (sessions, now) = (Sessions::new("token"), SystemTime::UNIX_EPOCH);
        let ids: Vec<_> = (0..=MOST_SESSIONS).map(|_| sessions.open(now).unwrap()).collect();
        assert!(!sessions.is_open(&ids[0], now));
        assert!(sessions.is_open(&ids[1], now + LIFETIME / 2));
        assert!(!sessions.is_open(&ids[1], now + LIFETIME));
    }
}
