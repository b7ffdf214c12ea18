//! The sign or code of a currency beside a number.

const SIGNS: [&str; 8] = ["$", "€", "£", "¥", "₹", "₩", "₽", "₺"];
/// Not any three capitals, since `INV 12` is no amount.
const CODES: [&str; 56] = [
    "AED", "ARS", "AUD", "BDT", "BGN", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK",
    "EGP", "EUR", "GBP", "GHS", "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JPY", "KES", "KRW",
    "KWD", "KZT", "LKR", "MAD", "MXN", "MYR", "NGN", "NOK", "NZD", "PEN", "PHP", "PKR", "PLN",
    "QAR", "RON", "RSD", "RUB", "SAR", "SEK", "SGD", "THB", "TND", "TRY", "TWD", "TZS", "UAH",
    "USD", "UYU", "VND", "ZAR",
];

/// The currencies that `text` names.
pub fn named_in(text: &str) -> impl Iterator<Item = &'static str> {
    candidates(text).filter(move |name| text.contains(name))
}

/// `text` without spaces or a currency at its ends.
pub fn trim(text: &str) -> &str {
    let mut text = text.trim();
    for name in candidates(text) {
        text = text.trim_start_matches(name).trim_end_matches(name).trim();
    }
    text
}

/// Most cells have no capital, and need no search for a code.
fn candidates(text: &str) -> impl Iterator<Item = &'static str> {
    let has_capital = text.bytes().any(|byte| byte.is_ascii_uppercase());
    let codes: &[&str] = if has_capital { &CODES } else { &[] };
    let signs: &[&str] = if text.is_ascii() { &SIGNS[..1] } else { &SIGNS };
    codes.iter().chain(signs).copied()
}
