/// Building blocks for plans and their tests.
#[planhost_sdk::plugin(name = "core")]
mod plugin {
    use std::time::Duration;

    use planhost_sdk::{Error, Raw, Result};

    /// Gives back its input.
    #[action(pure, idempotent)]
    #[output(value = "The input, unchanged.")]
    fn echo(
        /// Anything.
        value: Raw,
    ) -> Raw {
        value
    }

    /// Always fails.
    #[action(pure, idempotent)]
    fn fail(
        /// What went wrong.
        message: String,
        /// The error's code.
        #[default("failed")]
        code: String,
        /// Whether a step with `retry` tries again.
        #[default(false)]
        retryable: bool,
    ) -> Result<()> {
        let error = Error::new(code, message);
        Err(if retryable { error.retryable() } else { error })
    }

    /// Waits.
    #[action(pure, idempotent)]
    fn sleep(
        /// For how many milliseconds.
        ms: u64,
    ) {
        std::thread::sleep(Duration::from_millis(ms));
    }
}
