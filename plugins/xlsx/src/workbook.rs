//! Opens a workbook, and reads the cells of a sheet within limits.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use planhost_sdk::{Error, Json, Level, Result, json, log};
use zip::ZipArchive;

use crate::cells;

const MAX_UNPACKED_MIB: u128 = 128;
/// One text can be shown by any number of cells, so its bytes count for each.
const MAX_TEXT_MIB: usize = 64;
/// How an `.xls` file starts, and also an `.xlsx` file that has a password.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

/// The cells that hold something, by row and with their columns. Both count from 0.
pub type Rows = BTreeMap<usize, Vec<(usize, Json)>>;

pub struct Workbook<'a>(Xlsx<Cursor<&'a [u8]>>);

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err(invalid(
                "it is an old .xls file or has a password; save it as a plain .xlsx",
            ));
        }
        let archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|_| invalid("it is not a whole ZIP archive; for a CSV file, use csv.parse"))?;
        if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_MIB << 20) {
            let message = format!("the workbook unpacks to more than {MAX_UNPACKED_MIB} MiB");
            return Err(Error::new("too-large", message));
        }
        Xlsx::new(Cursor::new(bytes)).map(Self).map_err(invalid)
    }

    pub fn sheet_names(&self) -> Vec<String> {
        self.0.sheet_names()
    }

    /// The cells of `sheet`, or else of the first visible sheet that holds a table: a cover sheet may come before it.
    pub fn rows(&mut self, sheet: Option<&str>) -> Result<Rows> {
        if let Some(name) = sheet {
            return self.read(&self.sheet_called(name)?);
        }
        let names = self.visible_sheets();
        let mut chosen: Option<(&String, Rows)> = None;
        for name in &names {
            let rows = self.read(name)?;
            let holds_table = rows.values().filter(|cells| cells.len() > 1).count() > 1;
            if holds_table || chosen.as_ref().is_none_or(|(_, earlier)| earlier.is_empty()) {
                chosen = Some((name, rows));
            }
            if holds_table {
                break;
            }
        }
        let (name, rows) = chosen.ok_or_else(|| invalid("it shows no sheet"))?;
        if names.len() > 1 {
            let all = names.join("`, `");
            log(
                Level::Warn,
                format!("of the sheets `{all}`, only `{name}` is read: give `sheet` for another"),
            );
        }
        Ok(rows)
    }

    fn read(&mut self, name: &str) -> Result<Rows> {
        // Cell by cell: the library's grid would span from the first cell to the last, however far apart.
        let mut reader = self.0.worksheet_cells_reader(name).map_err(invalid)?;
        let mut rows = Rows::new();
        let mut text_bytes = 0;
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(invalid)? {
            let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                let cause =
                    "has a formula without a result: open the file in a spreadsheet and save it";
                return Err(shared::header::fault(
                    "uncalculated-formula",
                    row.saturating_add(1),
                    cause,
                ));
            }
            let value = cells::to_json(cell.value);
            text_bytes += value.as_str().map_or(0, str::len);
            if text_bytes > MAX_TEXT_MIB << 20 {
                return Err(Error::new(
                    "too-large",
                    format!("the sheet has more than {MAX_TEXT_MIB} MiB of text"),
                ));
            }
            if !value.is_null() {
                rows.entry(row).or_default().push((column, value));
            }
        }
        Ok(rows)
    }

    /// Excel ignores case in the names of sheets.
    fn sheet_called(&self, wanted: &str) -> Result<String> {
        let names = self.sheet_names();
        names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()).cloned().ok_or_else(
            || {
                let message = format!(
                    "there is no sheet `{wanted}`; the sheets are `{}`",
                    names.join("`, `")
                );
                Error::new("unknown-sheet", message)
                    .details(json!({"sheet": wanted, "sheets": names}))
            },
        )
    }

    fn visible_sheets(&self) -> Vec<String> {
        let sheets = self.0.sheets_metadata().iter();
        let visible = sheets
            .filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet);
        visible.map(|sheet| sheet.name.clone()).collect()
    }
}

fn invalid(cause: impl Display) -> Error {
    Error::new("invalid-xlsx", format!("the file cannot be read as an .xlsx workbook: {cause}"))
}
