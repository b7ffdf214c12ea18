/// Arithmetic. Integers stay exact, and decimals count as they are written: 0.1 + 0.2 is 0.3.
#[planhost_sdk::plugin]
mod math {
    use planhost_sdk::{Error, Number, Result};
    use shared::decimal::Decimal;

    /// Adds two numbers.
    #[action(pure, idempotent)]
    #[output(result = "a + b")]
    fn add(
        /// A number.
        a: Number,
        /// The number to add.
        b: Number,
    ) -> Result<Number> {
        calculate(&a, &b, i64::checked_add, |a, b| Ok(a.plus(b)))
    }

    /// Subtracts one number from another.
    #[action(pure, idempotent)]
    #[output(result = "a - b")]
    fn subtract(
        /// A number.
        a: Number,
        /// The number to take away.
        b: Number,
    ) -> Result<Number> {
        calculate(&a, &b, i64::checked_sub, |a, b| Ok(a.plus(b.negated())))
    }

    /// Multiplies two numbers.
    #[action(pure, idempotent)]
    #[output(result = "a * b")]
    fn multiply(
        /// A number.
        a: Number,
        /// The factor.
        b: Number,
    ) -> Result<Number> {
        calculate(&a, &b, i64::checked_mul, |a, b| Ok(a.times(b)))
    }

    /// Divides one number by another. Fails with `division-by-zero`.
    #[action(pure, idempotent)]
    #[output(result = "a / b, with its fraction")]
    fn divide(
        /// The dividend.
        a: Number,
        /// The divisor.
        b: Number,
    ) -> Result<Number> {
        let by_zero = || Error::new("division-by-zero", format!("{a} cannot be divided by zero"));
        let whole = |a: i64, b| (a.checked_rem(b)? == 0).then(|| a / b);
        calculate(&a, &b, whole, |a, b| a.divided_by(b).ok_or_else(by_zero))
    }

    /// Tries the machine's integers first: most calls need no more.
    fn calculate(
        a: &Number,
        b: &Number,
        whole: fn(i64, i64) -> Option<i64>,
        decimal: impl FnOnce(Decimal, Decimal) -> Result<Decimal>,
    ) -> Result<Number> {
        match a.as_i64().zip(b.as_i64()).and_then(|(a, b)| whole(a, b)) {
            Some(result) => Ok(result.into()),
            None => decimal(Decimal::of(a), Decimal::of(b))?.to_number(!a.is_f64() && !b.is_f64()),
        }
    }
}
