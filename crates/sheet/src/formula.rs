use std::borrow::Cow;

/// A text cell for a CSV file, with an apostrophe in front if a spreadsheet would run it as a formula.
///
/// [`Row::text`](crate::Row::text) takes that apostrophe off again.
///
/// ```
/// assert_eq!(sheet::as_text("=1+1.jpg"), "'=1+1.jpg");
/// assert_eq!(sheet::as_text("-1"), "-1");
/// ```
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("'{cell}").into() } else { cell.into() }
}

pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| !is_quoted(cell) && needs_guard(rest)).unwrap_or(cell)
}

/// Whether the cell stands between apostrophes, as Weka and MATLAB write text. Its first is then no guard.
fn is_quoted(cell: &str) -> bool {
    cell.starts_with('\'') && cell.ends_with('\'')
}

/// Whether a spreadsheet would run the cell as a formula. Leading apostrophes are skipped, so that
/// text which already has one survives the round trip.
fn needs_guard(cell: &str) -> bool {
    let text = cell.trim_start_matches('\'').trim_start();
    text.len() > 1
        && !is_quoted(cell)
        && text.starts_with(['=', '+', '-', '@'])
        && !text.parse().is_ok_and(f64::is_finite)
}
