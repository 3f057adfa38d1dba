//! Small pieces of the text that people read.

/// `3 states`, `1 state`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Lines of cells that are padded to columns, each line indented.
pub fn align(rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let mut text = String::new();
    for row in rows {
        let padded = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let line: String =
            padded.map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.chars().count()))).collect();
        text += line.trim_end();
        text.push('\n');
    }
    text
}
