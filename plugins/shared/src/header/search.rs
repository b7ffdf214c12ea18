//! Finds a table's header below a title or an account's details.
//!
//! The first record is the header, unless a later one shows itself to be: it is wider than all above it, or it has
//! names over numbers and dates. Where the signs fit two records, the search says so and does not choose.

use super::cells::{Kind, Record};

/// A block above the table that has more rows than this is a table itself.
const MAX_DETAILS: usize = 20;
/// How far down a header is looked for.
const MAX_RECORDS_ABOVE: usize = 50;

/// Indices into the sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Found {
    pub header: usize,
    /// An earlier record that may be the header just as well.
    pub rival: Option<usize>,
}

enum Verdict {
    Header,
    MayBeHeader,
    Row,
}

/// A line of several words over rows of mere text counts as a title if they have `narrowest_titled` columns or more.
/// Where that is 2, so does a single word over three columns.
pub fn search(sample: &[Record], narrowest_titled: usize) -> Found {
    let mut found = Found::default();
    for index in 1..sample.len().min(MAX_RECORDS_ABOVE) {
        match judge(sample, found.header, index, narrowest_titled) {
            Verdict::Header => found = Found { header: index, rival: None },
            Verdict::MayBeHeader => {
                found = Found { header: index, rival: found.rival.or(Some(found.header)) };
            }
            Verdict::Row => {}
        }
    }
    match lone_cell_rival(sample) {
        Some(header) if found.header == 0 => Found { header, rival: Some(0) },
        _ => found,
    }
}

/// Whether the record at `index` takes the place of the one at `current` as the header.
fn judge(sample: &[Record], current: usize, index: usize, narrowest_titled: usize) -> Verdict {
    let (above, record, below) = (&sample[..index], &sample[index], &sample[index + 1..]);
    let (header, rows) = (&sample[current], &sample[current + 1..index]);
    if !record.may_be_names() || record.cells == header.cells {
        return Verdict::Row;
    }
    let contrast = record.names_over_values(below);
    let set_apart = sample[current + 1..=index].iter().any(|record| record.after_gap);
    let wider = above.iter().all(|other| other.used() < record.used() || other.filled() == 1);
    let heads_table = header.may_be_names()
        && (rows.len() > MAX_DETAILS || (rows.len() > 2 && header.filled() > 2))
        && rows.iter().all(|row| row.cells.len() == header.cells.len());
    let next_row_fits = below.first().is_some_and(|row| row.cells.len() >= record.used());
    let sure_if =
        |sure: bool| if sure && !heads_table { Verdict::Header } else { Verdict::MayBeHeader };

    if above.iter().all(|other| other.filled() == 1) {
        return under_lone_cells(above, record, contrast > 0 || set_apart, narrowest_titled, below);
    }
    if wider && (contrast > 0 || (next_row_fits && (set_apart || !header.may_be_names()))) {
        // It may be a header whose last cells are blank.
        let spans_table = header.may_be_names()
            && header.cells.len() >= record.used()
            && header.filled() * 2 > record.used();
        return sure_if(!spans_table || contrast > 1 || (contrast > 0 && set_apart));
    }
    if wider && below.is_empty() && !header.may_be_names() {
        return sure_if(record.after_gap);
    }
    // A header of two rows: the second is the only one below the first that holds no value.
    if rows.is_empty()
        && !record.cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
        && contrast > 0
        && below.len() > 2
        && !below.iter().any(Record::may_be_names)
        && record.filled() >= header.filled()
    {
        return sure_if(record.after_gap && !header.may_be_names());
    }
    // A second table, or a table below details that are as wide as it is.
    let has_all_names = record.filled() == record.used() && record.used() + 1 >= record.cells.len();
    let repeats_a_cell = (1..record.used()).any(|at| record.cells[at - 1] == record.cells[at]);
    let clear = contrast > 1 || (contrast > 0 && (record.after_gap || !header.may_be_names()));
    if clear && (has_all_names || record.after_gap) && !repeats_a_cell {
        let details_above = !header.may_be_names() || (rows.len() < 2 && contrast > 1);
        return sure_if(record.after_gap && details_above && rows.len() <= MAX_DETAILS);
    }
    Verdict::Row
}

fn under_lone_cells(
    above: &[Record],
    record: &Record,
    evident: bool,
    narrowest_titled: usize,
    below: &[Record],
) -> Verdict {
    let first = &above[0];
    // As in `,amount`: the first of two columns has no name.
    if first.cells[0].is_empty() && record.used() <= 2 && !record.after_gap {
        return Verdict::Row;
    }
    if evident {
        return Verdict::Header;
    }
    // One row with a delimiter too many, in a table of one column.
    if above.len() > 1 && below.first().is_none_or(|row| row.cells.len() < record.used()) {
        return Verdict::Row;
    }
    let padded = first.cells.len() > 1;
    let wide_enough = record.used() >= narrowest_titled && (!padded || record.used() > 2);
    let is_title =
        has_several_words(first) || (!padded && narrowest_titled == 2 && record.used() > 2);
    if wide_enough && is_title { Verdict::Header } else { Verdict::MayBeHeader }
}

/// Where the first record is one cell that no header follows: the record that may be the header in its place.
fn lone_cell_rival(sample: &[Record]) -> Option<usize> {
    let [first, second, below @ ..] = sample else { return None };
    if first.filled() > 1 || first.cells[0].is_empty() {
        return None;
    }
    let wide = sample.iter().filter(|record| record.used() > 1).count();
    if wide * 2 < sample.len() {
        let stands_out = second.after_gap || second.names_over_values(below) > 0;
        return (has_several_words(first) && stands_out && !below.is_empty()).then_some(1);
    }
    // As in `name,` over `Ada,5`: the last of two columns has no name.
    let holds_values = second.kinds().any(|kind| kind == Kind::Number);
    if first.cells.len() == 2 && holds_values && !second.after_gap {
        return None;
    }
    sample.iter().position(|record| record.used() > 1)
}

fn has_several_words(record: &Record) -> bool {
    record.cells.iter().any(|cell| cell.contains(char::is_whitespace))
}
