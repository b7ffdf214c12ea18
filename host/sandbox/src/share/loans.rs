//! Memory for scripts when the pool is empty, lent to one group of them at a time.
//!
//! A script holds its memory while it waits for a task, which may be a script that needs more. Both
//! are in one group. The group that has the loans waits for no other, so it ends and frees them.

use tokio::sync::watch;

#[derive(Default)]
pub(super) struct Lender(watch::Sender<Lent>);

#[derive(Default)]
struct Lent {
    group: u64,
    mib: u64,
}

/// What one script has borrowed, until this is dropped.
pub(super) struct Loan {
    lent: watch::Sender<Lent>,
    group: u64,
    mib: u64,
}

impl Lender {
    /// A loan of nothing yet.
    pub fn loan(&self, group: u64) -> Loan {
        Loan { lent: self.0.clone(), group, mib: 0 }
    }
}

impl Loan {
    pub fn mib(&self) -> u64 {
        self.mib
    }

    /// Waits until no other group has a loan. False if several scripts would then have over `max_mib`.
    pub async fn raise(&mut self, more_mib: u64, max_mib: u64) -> bool {
        let mut repayments = self.lent.subscribe();
        loop {
            let mut granted = None;
            self.lent.send_if_modified(|lent| {
                if lent.mib == 0 || lent.group == self.group {
                    let fits = lent.mib == self.mib || lent.mib + more_mib <= max_mib;
                    if fits {
                        *lent = Lent { group: self.group, mib: lent.mib + more_mib };
                        self.mib += more_mib;
                    }
                    granted = Some(fits);
                }
                // Only this group can go on now, and the last repayment has woken all of it.
                false
            });
            match granted {
                Some(granted) => return granted,
                None => _ = repayments.changed().await,
            }
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.lent.send_if_modified(|lent| {
            lent.mib -= self.mib;
            self.mib > 0 && lent.mib == 0
        });
    }
}
