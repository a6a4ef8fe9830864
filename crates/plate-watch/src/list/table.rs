//! From a table, as its keeper saved it, to a list.

use std::path::PathBuf;

use plate_pipeline::Colour;
use plate_pipeline::layout::{Layouts, WILDCARDS, spell};
use sheet::Sheet;

use super::{List, Row, columns, dates};

/// The most rows left out that are named one by one.
const MOST_NAMED: usize = 10;

/// A row's line and cells.
type Line = (u64, Vec<String>);

struct Columns {
    plate: usize,
    colour: Option<usize>,
    end: Option<usize>,
}

impl List {
    /// Reads the bytes of a table, which errors call `name`. A row that cannot be understood is left
    /// out and named in [`Self::remarks`], so that one slip of the pen locks nobody else out.
    pub fn from_bytes(name: impl Into<PathBuf>, bytes: &[u8]) -> Result<Self, sheet::Error> {
        let mut sheet = Sheet::from_reader(name, bytes)?.allow_short_rows();
        let mut names = sheet.names().to_vec();
        let mut lines = Vec::new();
        if names.iter().any(|name| plate_in(name).is_some()) {
            lines
                .push((1, std::mem::replace(&mut names, vec![String::new(); sheet.names().len()])));
        }
        while let Some(row) = sheet.next_row()? {
            lines.push((row.line(), row.texts().map(String::from).collect()));
        }
        for (number, name) in (1..).zip(&mut names).filter(|(_, name)| name.is_empty()) {
            *name = format!("column {number}");
        }
        let columns = Columns::find(&names, &lines).map_err(|message| sheet.error(message))?;

        let mut rows = Vec::new();
        let mut faults = Vec::new();
        for (line, cells) in lines {
            match columns.row(cells) {
                Ok(row) => rows.extend(row),
                Err(fault) => faults.push(format!("line {line} is left out: {fault}")),
            }
        }
        if let Some(fault) = faults.first().filter(|_| rows.is_empty()) {
            return Err(sheet.error(format!("no row can be used; {fault}")));
        }
        let source = |column: Option<usize>| {
            column.map_or("no column".into(), |at| format!("{:?}", names[at]))
        };
        let [plates, colours, ends] =
            [Some(columns.plate), columns.colour, columns.end].map(source);
        let mut remarks = vec![format!(
            "{} plates from {plates}, colours from {colours}, end dates from {ends}",
            rows.len()
        )];
        let unnamed = faults.len().saturating_sub(MOST_NAMED);
        remarks.extend(faults.into_iter().take(MOST_NAMED));
        remarks.extend((unnamed > 0).then(|| format!("{unnamed} more lines are left out")));
        names.remove(columns.plate);
        Ok(Self { rows, names, remarks })
    }
}

impl Columns {
    fn find(names: &[String], lines: &[Line]) -> Result<Self, String> {
        let only = |found: Vec<usize>, what: &str| match found[..] {
            [first, second, ..] => Err(format!(
                "both {:?} and {:?} may hold the {what}; rename one, or merge them",
                names[first], names[second]
            )),
            _ => Ok(found.first().copied()),
        };
        let mut plates = columns::named(names, columns::PLATE);
        if plates.is_empty() {
            let has_plate = |&column: &usize| {
                lines
                    .iter()
                    .take(100)
                    .any(|(_, cells)| cells.get(column).and_then(|cell| plate_in(cell)).is_some())
            };
            plates = (0..names.len()).filter(has_plate).collect();
        }
        Ok(Self {
            plate: only(plates, "plates")?
                .ok_or("no column holds plates; name it plate or 车牌")?,
            colour: only(columns::of_colours(names), "colours")?,
            end: only(columns::of_ends(names), "end dates")?,
        })
    }

    /// There is no row for a resident without a car.
    fn row(&self, mut cells: Vec<String>) -> Result<Option<Row>, String> {
        let cell =
            |column: Option<usize>| column.and_then(|at| cells.get(at)).map_or("", String::as_str);
        let [plate, colour, end] = [Some(self.plate), self.colour, self.end].map(cell);
        if plate.is_empty() {
            return Ok(None);
        }
        let fault = |cell: &str, what| {
            format!("{:?} is not {what}", String::from_iter(cell.chars().take(40)))
        };
        let text = plate_in(plate).ok_or_else(|| fault(plate, "one Chinese plate"))?;
        let end = dates::end_of(end).ok_or_else(|| fault(end, "a date such as 2027-01-31"))?;
        let colour = match colour {
            "" => None,
            typed => {
                Some(Colour::typed(typed).ok_or_else(|| fault(typed, "the colour of a plate"))?)
            }
        };
        cells.remove(self.plate);
        Ok(Some(Row { text, colour, end, cells }))
    }
}

fn plate_in(typed: &str) -> Option<String> {
    let text = spell(&sheet::half_width(typed));
    (!typed.contains(WILDCARDS) && Layouts::builtin().find(&text).is_some()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str =
        "owner,plate,colour,end\n3-201,京A12345,blue,2027-01-31\n3-202,沪AD51936,,\n";

    fn parse(table: &str) -> Result<List, sheet::Error> {
        List::from_bytes("list.csv", table.as_bytes())
    }

    #[test]
    fn a_list_as_people_save_it_is_the_same_list() {
        let essentials = |list: List| {
            Vec::from_iter(list.rows.into_iter().map(|row| (row.text, row.colour, row.end)))
        };
        let clean = essentials(parse(CLEAN).unwrap());
        for saved in [
            "\u{feff}月租车名单\r\n\r\n房号;车牌号码;颜色;车牌颜色;有效期起;有效期止\r\n\
                3-201; 京a·12345 ;红;蓝牌;2026/2/1;2027/1/31\r\n3-203;;;;;\r\n\r\n3-202;滬ＡD5 1936\r\n",
            "Flat\tVehicle\tColor\tExpiry Date\n3-201\t京A12345\tBlue\t2027.1.31\n3-202\t沪AD51936\t\t长期",
        ] {
            assert_eq!(essentials(parse(saved).unwrap()), clean, "{saved}");
        }
        for bare in ["京A12345\n沪AD51936\n", "京A12345,201\n沪AD51936,202\n"] {
            assert_eq!(parse(bare).unwrap().len(), 2, "{bare}");
        }
    }

    #[test]
    fn a_row_in_doubt_is_left_out_and_named() {
        let list =
            parse(&format!("{CLEAN}a,京A1234?,,\nb,京B12345,red,\nc,京C12345,,01/02/2030\n"))
                .unwrap();
        assert_eq!(list.len(), 2);
        let faults = [
            "line 4 is left out: \"京A1234?\"",
            "line 5 is left out: \"red\"",
            "line 6 is left out: \"01/02",
        ];
        assert!(
            list.remarks[1..].len() == 3
                && list.remarks[1..].iter().zip(faults).all(|(a, b)| a.starts_with(b))
        );
    }

    #[test]
    fn ambiguous_tables_are_refused() {
        for (table, message) in [
            ("old,new\n京A12345,京B12345\n", "both \"old\" and \"new\" may hold the plates"),
            ("plate,到期,expiry\n京A12345,,\n", "may hold the end dates"),
            ("owner,flat\na,b\n", "no column holds plates"),
            ("plate\näº¬A12345\n", "no row can be used"),
        ] {
            let error = parse(table).unwrap_err().to_string();
            assert!(error.starts_with("list.csv") && error.contains(message), "{error}");
        }
    }

    #[test]
    fn mutations_are_refused_or_give_plates() {
        mutants::check(
            &[CLEAN, "车牌;到期\n京A12345;2027年1月31日 8:30\n"],
            2000,
            |table| {
                let Ok(list) = List::from_bytes("list.csv", table) else { return false };
                assert!(list.rows.iter().all(|row| Layouts::builtin().find(&row.text).is_some()));
                true
            },
        );
    }
}
