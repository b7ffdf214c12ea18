//! Turns a cell into the JSON value that it shows.

use calamine::{DataRef, ExcelDateTime};
use planhost_sdk::Json;

pub fn to_json(cell: DataRef) -> Json {
    match cell {
        DataRef::Empty => Json::Null,
        DataRef::Bool(flag) => flag.into(),
        DataRef::Int(integer) => integer.into(),
        DataRef::Float(float) => number(float),
        DataRef::SharedString(text) => trimmed(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            trimmed(&text)
        }
        DataRef::DateTime(moment) => date_or_time(moment).into(),
        DataRef::Error(error) => error.to_string().into(),
    }
}

fn trimmed(text: &str) -> Json {
    if text.trim().is_empty() { Json::Null } else { text.trim().into() }
}

fn number(float: f64) -> Json {
    if float.fract() == 0.0 && float.abs() < 2_f64.powi(53) {
        return (float as i64).into();
    }
    // Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
    format!("{float:.14e}").parse().unwrap_or(float).into()
}

fn date_or_time(moment: ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"),
    }
}
