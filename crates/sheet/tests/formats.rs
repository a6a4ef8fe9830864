//! Workbooks, MATLAB files, encodings, and tables with no header.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use sheet::{Error, Options, Sheet};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const XLSX: &[u8] = include_bytes!("fixtures/table.xlsx");
const XLS: &[u8] = include_bytes!("fixtures/table.xls");
const ODS: &[u8] = include_bytes!("fixtures/table.ods");
const PLAIN_MAT: &[u8] = include_bytes!("fixtures/plain.mat");
const PACKED_MAT: &[u8] = include_bytes!("fixtures/packed.mat");

/// The names and the rows, with `|` between cells and a line number before each row.
fn read_with(bytes: &[u8], options: &Options) -> Result<String, Error> {
    let mut sheet = Sheet::from_reader_with("t", bytes, options)?;
    let mut text = sheet.names().join("|");
    while let Some(row) = sheet.next_row()? {
        text += &format!(" {}:{}", row.line(), Vec::from_iter(row.texts()).join("|"));
    }
    Ok(text)
}

fn read(bytes: &[u8]) -> Result<String, Error> {
    read_with(bytes, &Options::default())
}

#[track_caller]
fn assert_refused(result: Result<String, Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

fn zipped(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A workbook with a picture, and with the sheets `first` and `second`, which hold these rows.
fn xlsx(first: &[u8], second: &[u8]) -> Vec<u8> {
    const KIND: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link =
        |id, kind, to| format!(r#"<Relationship Id="{id}" Type="{KIND}/{kind}" Target="{to}"/>"#);
    let links = |links: &[String]| format!("<Relationships>{}</Relationships>", links.concat());
    let sheet = |rows| [&b"<worksheet><sheetData>"[..], rows, b"</sheetData></worksheet>"].concat();
    let book = r#"<workbook><sheets><sheet name="first" r:id="a"/><sheet name="second" r:id="b"/></sheets></workbook>"#;
    let to_sheets =
        [link("a", "worksheet", "worksheets/a.xml"), link("b", "worksheet", "worksheets/b.xml")];
    zipped(&[
        ("_rels/.rels", links(&[link("w", "officeDocument", "xl/workbook.xml")]).as_bytes()),
        ("xl/workbook.xml", book.as_bytes()),
        ("xl/_rels/workbook.xml.rels", links(&to_sheets).as_bytes()),
        ("xl/worksheets/a.xml", &sheet(first)),
        ("xl/worksheets/b.xml", &sheet(second)),
        ("xl/media/image1.png", b"\x89PNG"),
    ])
}

const XLSX_ROWS: &[u8] = br#"<row r="1"><c r="A1" t="inlineStr"><is><t>a
b</t></is></c><c r="B1" t="str"><v>c</v></c></row><row r="3"><c r="A3"><v>2.5</v></c></row>"#;

fn ods(rows: &[u8]) -> Vec<u8> {
    let start = br#"<office:spreadsheet><table:table table:name="t">"#;
    zipped(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", &[&start[..], rows, b"</table:table></office:spreadsheet>"].concat()),
    ])
}

fn repeated_cell(rows: usize, columns: usize) -> Vec<u8> {
    let cell = format!(
        r#"<table:table-cell table:number-columns-repeated="{columns}" office:value-type="float" office:value="5"/>"#
    );
    format!(r#"<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>"#)
        .into()
}

#[test]
fn every_workbook_gives_the_same_rows_on_their_own_lines() {
    for book in [XLSX, XLS, ODS] {
        let expected = "name|size|day 4:a, b|1.234|2024-02-29 5:京|-5|2024-03-01";
        assert_eq!(read(book).unwrap(), expected);
        let mut sheet = Sheet::from_reader("t", book).unwrap();
        assert!(sheet.remarks()[0].contains("\"数据\" was read"));
        assert_eq!(sheet.next_row().unwrap().unwrap().number(1).unwrap(), 1.234);
    }
}

#[test]
fn of_several_sheets_one_must_be_chosen() {
    let book = xlsx(XLSX_ROWS, XLSX_ROWS);
    let named = |name: &str| Options { sheet: Some(name.into()), ..Options::default() };
    assert_refused(read(&book), "choose one of \"first\", \"second\"");
    assert_refused(read_with(&book, &named("third")), "the sheets are \"first\", \"second\"");
    assert_eq!(read_with(&book, &named("Second")).unwrap(), "a b|c 3:2.5");
}

#[test]
fn matrices_are_chosen_joined_and_turned() {
    let chosen = |names: &[&str], transpose| {
        let variables = names.iter().map(|&name| name.into()).collect();
        read_with(PLAIN_MAT, &Options { variables, transpose, ..Options::default() })
    };
    assert_eq!(read(PACKED_MAT).unwrap(), "x1|x2 1:1.5|2 2:3|NaN 3:5|6e-9");
    assert_eq!(chosen(&["X", "y"], false).unwrap(), "x1|x2|x3 1:1.5|2|7 2:3|NaN|-8 3:5|6e-9|9");
    assert_eq!(chosen(&["X"], true).unwrap(), "x1|x2|x3 1:1.5|3|5 2:2|NaN|6e-9");
    assert_refused(read(PLAIN_MAT), "choose among X (3x2), y (1x3)");
    assert_refused(chosen(&["X", "y"], true), "the same number of samples");
    assert_refused(chosen(&["note"], false), "there is no matrix \"note\"");
    assert_refused(read(&[&PLAIN_MAT[..124], b"\0\x02IM"].concat()), "-v7");
    assert_refused(read(&PLAIN_MAT[..200]), "cut short");
}

#[test]
fn small_files_that_unpack_to_vast_ones_are_refused() {
    assert_eq!(read(&ods(&repeated_cell(2, 2))).unwrap(), "x1|x2 1:5|5 2:5|5");
    assert_refused(read(&ods(&repeated_cell(1_000_000, 90))), "over the limit");
    let styles = zipped(&[("xl/styles.xml", &vec![b' '; 9 << 20])]);
    assert_refused(read(&styles), "8 MiB for its styles.xml");
    let corner = br#"<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>"#;
    assert_refused(read(&xlsx(corner, b"")), "line 1048576: the row has 16384 cells");

    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![0; 81 << 20]).unwrap();
    let zeros = encoder.finish().unwrap();
    let tag = [15, zeros.len() as u32].map(u32::to_le_bytes).concat();
    assert_refused(read(&[&PLAIN_MAT[..128], &tag, &zeros].concat()), "over the limit");
}

#[test]
fn text_is_decoded() {
    let text = "file,text\r\na.jpg,京A12345\r\n";
    let gb18030 = encoding_rs::GB18030.encode(text).0;
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let stated = |name: &str| Options { encoding: name.parse().ok(), ..Options::default() };
    let expected = "file|text 2:a.jpg|京A12345";
    assert_eq!(read(&gb18030).unwrap(), expected);
    assert_eq!(read(&[b"\xff\xfe", &utf16[..]].concat()).unwrap(), expected);
    assert_eq!(read_with(&utf16, &stated("utf-16le")).unwrap(), expected);
    assert_eq!(read_with(b"a,b\nK\xf6ln,x", &stated("latin1")).unwrap(), "a|b 2:Köln|x");
    assert_eq!(Sheet::from_reader("t", &*gb18030).unwrap().remarks(), ["the text was read as GBK"]);
    assert_refused(read_with(b"a,b\nx,\xff\n", &stated("gbk")), "line 2: this is not GBK");
}

#[test]
fn columns_with_no_header_are_numbered_and_no_row_is_lost() {
    let cases = [
        ("5.1,3,a\n4.9,2,b", "x1|x2|x3 1:5.1|3|a 2:4.9|2|b"),
        ("5.1,,\n4.9,2,7\n4.8,1,7", "x1|x2|x3 1:5.1|| 2:4.9|2|7 3:4.8|1|7"),
        ("Trial 2\n5.1,3\n4.9,2", "x1|x2 2:5.1|3 3:4.9|2"),
        ("  2.2e+01   3.1e+00\n  1.5e+01  -3.7e+01", "x1|x2 1:2.2e+01|3.1e+00 2:1.5e+01|-3.7e+01"),
        ("7,5 2,5\n3,5 1,5", "x1|x2 1:7,5|2,5 2:3,5|1,5"),
        ("7, 5, 2\n3, 5, 1", "x1|x2|x3 1:7|5|2 2:3|5|1"),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text.as_bytes()).unwrap(), expected);
    }
    let stated = |header| Options { header: Some(header), ..Options::default() };
    assert_eq!(read_with(b"0,1\n5,3", &stated(false)).unwrap(), "x1|x2 1:0|1 2:5|3");
    assert_eq!(read_with(b"9,1\n5,3", &stated(true)).unwrap(), "9|1 2:5|3");
}

#[test]
fn spaces_inside_cells_separate_nothing() {
    for text in ["plate\n京A 12345\n沪B 23456", "京A 12345\n沪B 23456", "net size\n1 234\n5 678"]
    {
        assert!(!read(text.as_bytes()).unwrap().contains('|'), "{text}");
    }
    assert_eq!(read(b"a b,c d\n1 x,2 y").unwrap(), "a b|c d 2:1 x|2 y");
    assert_eq!(read(b"a b\tc\n1 2\t3").unwrap(), "a b|c 2:1 2|3");
    let spaced = Options { separator: Some(b' '), ..Options::default() };
    assert_eq!(read_with(b"7  2\t\"a b\"\n4 1\tc", &spaced).unwrap(), "x1|x2|x3 1:7|2|a b 2:4|1|c");
}

#[test]
fn mutations_of_binary_files_are_read_or_refused() {
    mutants::check(&[XLSX, XLS, ODS, PLAIN_MAT, PACKED_MAT], 2_000, |bytes| read(bytes).is_ok());
    // An archive's checksums stop most mutants, so these are zipped after the change.
    mutants::check(&[XLSX_ROWS], 300, |rows| read(&xlsx(rows, b"")).is_ok());
    mutants::check(&[repeated_cell(3, 2)], 300, |rows| read(&ods(rows)).is_ok());
}
