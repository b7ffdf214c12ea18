mod amounts;
mod group;
mod markdown;

/// Totals and prints rows of objects.
#[planhost_sdk::plugin]
mod table {
    use planhost_sdk::Result;
    use shared::table::Table;

    use crate::amounts::Mark;

    #[planhost_sdk::data]
    #[serde(untagged)]
    enum Columns {
        One(String),
        Several(Vec<String>),
    }

    impl From<Columns> for Vec<String> {
        fn from(columns: Columns) -> Self {
            match columns {
                Columns::One(name) => vec![name],
                Columns::Several(names) => names,
            }
        }
    }

    /// Groups rows by the values of columns, then counts each group and totals other columns.
    #[action(pure, idempotent)]
    #[output(
        rows = "For each group, as first met: its `by` columns, `count`, and each total under its column's name."
    )]
    fn group(
        /// One object for each row.
        rows: Table,
        /// The column or columns to group by. With `[]`, all rows are one group.
        by: Columns,
        /// The column or columns to total. They hold numbers, or text such as `1,234.50` or `1.234,50`.
        sum: Option<Columns>,
        /// The mark before a number's fraction, for a column whose values leave it open, as `1,234` does.
        decimal_mark: Option<Mark>,
    ) -> Result<Table> {
        crate::group::group(&rows, by.into(), sum.map(Vec::from).unwrap_or_default(), decimal_mark)
    }

    /// Writes rows as a Markdown table, in which every cell stays plain text.
    #[action(pure, idempotent)]
    #[output(text = "The table.")]
    fn markdown(
        /// One object for each row.
        rows: Table,
        /// Which columns to write, in order. By default, all.
        columns: Option<Vec<String>>,
    ) -> Result<String> {
        Ok(crate::markdown::table(rows.lines(columns)?))
    }
}
