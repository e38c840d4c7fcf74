//! Answers about a fleet: `list`, `explain`, `plan`, and how it fits workflows and CRDs.

mod audit;
mod explain;
mod list;
pub mod plan;
pub mod workflows;

pub use explain::{explain, find};
pub use list::Listing;

use crate::diagnostic::printable;
use crate::kubernetes::is_gpu;

/// Rows in columns, two spaces apart. A long cell pushes its own row out and no other.
pub fn table<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    const WIDEST: usize = 64;
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.as_ref().get(column));
        cells.map(|cell| cell.chars().count()).filter(|width| *width <= WIDEST).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, |row| row.as_ref().len())).map(width).collect();
    let line = |row: &Row| {
        let cells: Vec<_> =
            row.as_ref().iter().zip(&widths).map(|(cell, width)| format!("{:width$}", printable(cell))).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// `None` means unlimited.
fn sum(amounts: impl IntoIterator<Item = Option<u128>>) -> Option<u128> {
    amounts.into_iter().try_fold(0, |sum: u128, amount| Some(sum.saturating_add(amount?)))
}

/// Thousandths as a JSON number of cores, bytes or pieces.
fn units(thousandths: u128) -> serde_json::Value {
    match u64::try_from(thousandths / 1000) {
        Ok(whole) if thousandths.is_multiple_of(1000) => whole.into(),
        _ => (thousandths as f64 / 1000.0).into(),
    }
}
