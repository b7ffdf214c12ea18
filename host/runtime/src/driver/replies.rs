//! The replies that a suspended run goes on with.

use parking_lot::Mutex;
use planhost_engine::Pending;

use crate::action::Reply;

/// What a run waited for when it was suspended, and the replies that it was resumed with.
#[derive(Default)]
pub(crate) struct Replies(Mutex<Vec<(Pending, Option<Reply>)>>);

impl Replies {
    #[cfg(feature = "journal")]
    pub fn new(earlier: Vec<(Pending, Option<Reply>)>) -> Self {
        Self(Mutex::new(earlier))
    }

    /// Gives `pending` the id that it had before, if any, and takes the reply to it.
    pub(super) fn take(&self, pending: &mut Pending) -> Option<Reply> {
        let mut earlier = self.0.lock();
        let place = earlier.iter().position(|(earlier, _)| earlier.is_same_call(pending))?;
        let (earlier, reply) = earlier.swap_remove(place);
        pending.id = earlier.id;
        reply
    }
}
