//! The methods and attributes of Python's own values.

use crate::schema::Kinds;

const OF_DICTS: &str = "clear copy fromkeys get items keys pop popitem setdefault update values";
const OF_LISTS: &str = "append clear copy count extend index insert pop remove reverse sort";
const OF_NUMBERS: &str = "as_integer_ratio bit_count bit_length conjugate denominator from_bytes \
    fromhex hex imag is_integer numerator real to_bytes";
const OF_TEXT: &str = "capitalize casefold center count decode encode endswith expandtabs find \
    format format_map fromhex hex index isalnum isalpha isascii isdecimal isdigit isidentifier \
    islower isnumeric isprintable isspace istitle isupper join ljust lower lstrip maketrans \
    partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split \
    splitlines startswith strip swapcase title translate upper zfill";
/// Those of sets, deques and generators, which count as lists here.
const OF_OTHER_COLLECTIONS: &str = "add appendleft close difference discard extendleft \
    intersection isdisjoint issubset issuperset maxlen popleft rotate send symmetric_difference \
    union update";
const CHANGING: &str = "append appendleft add insert extend extendleft update setdefault";

fn has(members: &str, name: &str) -> bool {
    members.split(' ').any(|member| member == name)
}

/// Whether a value of one of these kinds has it.
pub(super) fn is_member(kinds: Kinds, name: &str) -> bool {
    name.starts_with("__")
        || kinds.meets(Kinds::OBJECT) && has(OF_DICTS, name)
        || kinds.meets(Kinds::ARRAY) && has(OF_LISTS, name)
        || kinds.meets(Kinds::NUMBER | Kinds::BOOLEAN) && has(OF_NUMBERS, name)
        || kinds.meets(Kinds::TEXT | Kinds::BYTES) && has(OF_TEXT, name)
}

pub(super) fn of_text<'n>() -> impl Iterator<Item = &'n str> {
    OF_TEXT.split(' ')
}

/// Whether a collection that the script made may have it.
pub(super) fn is_member_of_own(kinds: Kinds, name: &str) -> bool {
    is_member(kinds, name) || kinds == Kinds::ARRAY && has(OF_OTHER_COLLECTIONS, name)
}

/// Whether the method puts something into its receiver.
pub(super) fn is_changing(name: &str) -> bool {
    has(CHANGING, name)
}
