//! Files as people save them, and the messages for files that are wrong.

use sheet::{Error, MAX_COLUMNS, MAX_ROW_BYTES, Sheet, as_text};

fn read(text: &[u8]) -> Result<Vec<(String, f64)>, Error> {
    let mut sheet = Sheet::from_reader("t.csv", text)?;
    let name = sheet.column("name")?;
    let size = sheet.column("net_size")?;
    let mut rows = Vec::new();
    while let Some(row) = sheet.next_row()? {
        rows.push((row.required(name)?.to_owned(), row.number(size)?));
    }
    Ok(rows)
}

const SAME_TABLE: [&str; 22] = [
    "name net_size\na 1.5\n京 -1234\n",
    "% Sizes\n  name   net_size \n  a    1.5e0\n \"京\"  -1.234e+03\n",
    "\"name\" \"net size\" x\r\na 1.5 1\r\n京 -1234 2\r\n",
    "2023年成交表,,\n制表人：张三,,单位：万元\nname,note,net_size\na,x,1.5\n京,y,-1234\n",
    "单位：甲,日期：2023年\nname,ｎｅｔ＿size\na,1.5\n京,-1234\n",
    "Who,Measures,\nname,net_size,depth\na,1.5,1\n京,-1234,2\n",
    "name,net_size\na,1.5\n京,-1234\n",
    "\u{feff}name,net_size\r\na,1.5\r\n京,-1234",
    "name,net_size\ra,1.5\r京,-1234\r",
    "name;net_size\na;1,5\n京;-1234\n",
    "name;net_size\na;1,5\n京;-1.234\n",
    "name\tnet_size\na\t1,5\n京\t−1\u{a0}234,0\n",
    "name,net_size\na,1.5\n京,\"-1,234\"\n",
    "Sizes, 2024\n\nname;net_size\na;1,5\n京;-1234\n",
    "Sizes,\n,\n NAME , Net Size \n\n a , 15e-1\n  \n \"京\",-1234\n,\n",
    "sep=;\nname;net_size;\na;1.5;\n京;-1234;\n",
    "# Exported: today\n# Source: scale\nnet_size,note,name\n1.5,x;y,a\n-1234,;,京\n",
    ",name,net_size\n0,a,1.5\n1,京,-1234\n",
    "\"name\",\"net_size\"\n\"a\",\"1,5\"\n\"京\",\"-1234\"\n",
    "name,net_size\na,1.5\n\u{feff}name,net_size\n京,-1234\n",
    "name,net_size\na\0,１．５\n\u{200b}京,－１２３４\n",
    "name;version;net_size\na;2.1;1,5\n京;2.2;-1.234\n",
];

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    for text in SAME_TABLE {
        let rows = read(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(rows, [("a".into(), 1.5), ("京".into(), -1234.0)], "{text:?}");
    }
}

#[test]
fn faults_name_their_place() {
    let cases: [(&[u8], &str); 15] = [
        (b"n\0a\0m\0e\0,\0x\0\n\0", "line 1: this is not UTF-8"),
        (b"\n,\n", "t.csv: the file is empty"),
        (b"name,net_size\r\n\r\n\r\na,\r\n", "line 4, column 2 (net_size): the cell is empty"),
        (
            b"name,net_size\r\"a\rb\",1\rc,n/a",
            "line 4, column 2 (net_size): \"n/a\" is not a number",
        ),
        (b"name,net_size\na,NaN", "\"NaN\" is not a number"),
        (
            b"name,net_size\na,1\nb,1,5\nc,2",
            "line 3: the row has 3 cells, but the header on line 1 has 2",
        ),
        (b"name,net_size\na,1\nb\n", "line 3: the row has 1 cells"),
        (b"net_size,name\n1,a\n\n2,\"b\n3,c\n", "line 4: a quote opens here"),
        (b"name\tnet_size\na\t1,234\n", "\"1,234\" may have a decimal mark or a thousands mark"),
        (
            b"name;net_size\na;950\nb;1.234\n",
            "\"1.234\" may have a decimal mark or a thousands mark",
        ),
        (b"name,net_size\na,12%\n", "\"12%\" is not a number"),
        (
            b"name,size\na,1\n",
            "line 1: there is no column \"net_size\"; the columns are \"name\", \"size\"",
        ),
        (b"name,Net size,NET SIZE\na,1,2\n", "more than one column is named \"net_size\""),
        (b"5.1,3.5,rose\n4.9,3.0,iris\n", "line 1: this row holds values"),
        (b"\xef\xbb\xbfname,net_size\n\xbe\xa9,1\n", "line 2: this is not UTF-8"),
    ];
    for (text, expected) in cases {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}

/// The numbers in the last column.
fn amounts(text: &str) -> Result<Vec<Option<f64>>, Error> {
    let mut sheet = Sheet::from_reader("t", text.as_bytes())?;
    let mut numbers = Vec::new();
    let last = sheet.names().len() - 1;
    while let Some(row) = sheet.next_row()? {
        numbers.push(row.cell(last)?.number);
    }
    Ok(numbers)
}

#[test]
fn amounts_are_numbers_if_their_column_has_one_unit() {
    let column = |cells: &str| amounts(&format!("a;b\nx;{}", cells.replace('|', "\nx;")));
    for cells in [
        "$1,200.5|-$5|0",
        "$ 1200.5|$ (5.00)|$0",
        "1.200,5 €|−5 €|0 €",
        "1200.5元|-5元|0",
        "120050%|-500 %|0%",
        "1,200.5|(5)|0",
        "1200.5|5-|0",
    ] {
        assert_eq!(column(cells).unwrap(), [Some(1200.5), Some(-5.0), Some(0.0)], "{cells}");
    }
    assert_eq!(column("$5|€5|$5%|(5|--5|$").unwrap(), [None; 6]);
    assert_eq!(column("12%|15").unwrap(), [None, Some(15.0)]);
    let late = column(&("12%|".repeat(300) + "15")).unwrap_err().to_string();
    assert!(late.contains("line 302, column 2 (b): \"15\" lacks the %"), "{late}");
}

#[test]
fn a_number_cut_at_the_end_of_the_sample_shows_no_decimal_mark() {
    for padding in 0..300 {
        let rows = format!("{}\t1,234\n", "x".repeat(250)).repeat(140);
        let error = amounts(&format!("{}\tb\n{rows}", "a".repeat(1 + padding))).unwrap_err();
        assert!(error.to_string().contains("may have a decimal mark"), "{error}");
    }
}

#[test]
fn a_first_row_of_data_is_no_header() {
    let is_header = |text: &str| Sheet::from_reader("t", text.as_bytes()).unwrap().has_header();
    for data in [
        "5.1,rose\n4.9,iris",
        "1.4,3.5,5.1,rose\n1.3,3.0,4.9,iris",
        "1,2,3,rose\n4,4,4,iris\n2,2,2,rose",
        "2023-01-01,2000\n2023-01-02,1990",
        "$5,Ann\n$7,Bob",
        "red,round,yes\ngreen,round,no\nred,long,yes",
    ] {
        assert!(!is_header(data), "{data}");
    }
    for table in [
        "city,1990,2005\nRome,3,4",
        "0,1,2\n5,3,1",
        ",0\n0,5",
        "0.25,0.5,0.75,class\n1,2,3,a",
        "place,2020-01-22,2020-01-23\nRome,0,1",
        "Rust,Go\nRust,\nRust,Go\n,Go",
        "a,b\nx,y\na,b\nz,w",
        "题1：性别,题2：城市\n男,北京\n女,北京\n男,上海",
    ] {
        let first = table.split([',', '\n']).next().unwrap();
        assert_eq!(Sheet::from_reader("t", table.as_bytes()).unwrap().names()[0], first);
    }
}

#[test]
fn one_column_may_have_decimal_commas() {
    let mut sheet = Sheet::from_reader("t", &b"level\n1,5\n2,25\n"[..]).unwrap();
    assert_eq!(sheet.names(), ["level"]);
    assert_eq!(sheet.next_row().unwrap().unwrap().number(0).unwrap(), 1.5);
    assert_eq!(amounts("sales\n1,5 €\n2,25 €\n").unwrap(), [Some(1.5), Some(2.25)]);
    assert_eq!(amounts("sales\n950\n\"1,200\"\n").unwrap(), [Some(950.0), Some(1200.0)]);
}

#[test]
fn short_rows_can_be_allowed() {
    let text = "Labels\nfile\ttext\tcorners\na, b.jpg\nc.jpg\t\nd.jpg\n";
    let mut sheet = Sheet::from_reader("t", text.as_bytes()).unwrap().allow_short_rows();
    assert_eq!(sheet.names(), ["file", "text", "corners"]);
    let row = sheet.next_row().unwrap().unwrap();
    assert_eq!((row.line(), row.text(0), row.text(1)), (3, "a, b.jpg", ""));
}

#[test]
fn limits_are_kept() {
    let endless = Sheet::from_reader("t", std::io::repeat(b'x')).err().unwrap();
    assert!(endless.to_string().contains(&format!("{} MiB", MAX_ROW_BYTES >> 20)));
    let wide = read("a,".repeat(MAX_COLUMNS + 1).as_bytes()).unwrap_err();
    assert!(wide.to_string().contains("columns"));
}

#[test]
fn formulas_stay_text_and_come_back() {
    for cell in ["=A1", "+x", "-x", "@x", "'=A1", "-inf", "'quoted'", "'-1'", "-", "-2.5"] {
        let written = as_text(cell);
        assert!(written.starts_with('\'') || ["-", "-2.5"].contains(&cell));
        assert_eq!(read(format!("name,net_size\n{written},1").as_bytes()).unwrap()[0].0, cell);
    }
}

#[test]
fn mutations_are_read_or_refused() {
    let with_units = "name;net_size;share;price\na;1,5;12,5 %;(1.200,50 €)\n";
    mutants::check(&[&SAME_TABLE[..], &[with_units]].concat(), 5_000, |bytes| {
        let _ = str::from_utf8(bytes).map(amounts);
        read(bytes)
            .inspect(|rows| assert!(rows.iter().all(|row| row.1.is_finite())))
            .inspect_err(|error| assert!(error.to_string().starts_with("t.csv")))
            .is_ok()
    });
}
