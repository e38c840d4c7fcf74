//! Answers about a fleet: `list`, `explain` and `plan`.

mod explain;
mod list;
mod plan;

pub use explain::explain;
pub use list::list;
pub use plan::plan;

/// Rows in columns, two spaces apart. A long cell pushes its own row out and no other.
fn table<const N: usize>(rows: &[[String; N]]) -> String {
    const WIDEST: usize = 64;
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).filter(|width| *width <= WIDEST).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
