use bp_table::{Columns, Dataset, Extras, Gaps, Targets, Task, Unused};

use crate::{predictions, quick, read, shapes, sheet, table};

#[test]
fn saved_forms_give_the_same_dataset() {
    let clean = shapes(40, 1);
    let semicolons = clean.replace(',', ";").replace('.', ",");
    let forms = [
        format!("\u{feff}Shapes, March\r\n\r\n{}", semicolons.replace('\n', "\r\n")),
        clean.replace(',', " , ").replace('\n', "\n\n"),
        clean.replace(',', "\t"),
    ];
    let expected = read(&clean, &Columns::default()).unwrap();
    for form in forms {
        assert_eq!(read(&form, &Columns::default()).unwrap(), expected);
    }
}

fn twenty(header: &str, row: impl Fn(usize) -> String) -> String {
    table(header, 20, 0, |number, _| row(number))
}

#[test]
fn amounts_as_spreadsheets_show_them_give_the_same_values() {
    let value = |row: usize| (row * 37 % 20) as i32 - 12;
    let clean = twenty("share,change,price", |row| {
        format!("{},{},{}", row as f64 / 100.0, value(row), 1000 + row * row)
    });
    let shown = twenty("share,change,price", |row| {
        let change =
            if value(row) < 0 { format!("({})", -value(row)) } else { value(row).to_string() };
        format!("{row}%,{change},\"¥1,{:03}\"", row * row)
    });
    let read = |text| read(text, &Columns::default()).unwrap();
    let shown = read(&shown);
    let clean = read(&clean);
    assert_eq!((shown.inputs(), shown.targets()), (clean.inputs(), clean.targets()));

    // Scaling would hide a wrong factor in the arrays, but not in the answers.
    let answers = |data, row| predictions(&quick(1).train(data).unwrap().model, row);
    assert_eq!(answers(&shown, "share,change\n10%,2"), answers(&clean, "share,change\n0.1,2"));
}

#[test]
fn labels_keep_their_spelling_and_long_codes_stay_apart() {
    let text = "code,plan\n007,$5\n9007199254740992,$10\n9007199254740993,free";
    let data = read(text, &Columns { text: vec!["code".into()], ..Columns::default() }).unwrap();
    let [code, plan] =
        [&data.schema().inputs[0], &data.schema().targets[0]].map(|field| field.labels().unwrap());
    assert_eq!(code, ["007", "9007199254740992", "9007199254740993"]);
    assert_eq!(plan, ["$5", "$10", "free"]);
    let again = Dataset::read_as(sheet(text), data.schema()).unwrap();
    assert_eq!((again.inputs(), again.targets()), (data.inputs(), data.targets()));
}

#[test]
fn rows_of_totals_are_refused_but_a_category_of_that_name_is_not() {
    let rows = twenty("shop,x,y", |row| format!("s{row},{}.5,{}.5", row % 7, row % 5));
    let columns = Columns { ignore: vec!["shop".into()], ..Columns::default() };
    let model = quick(1).train(&read(&rows, &columns).unwrap()).unwrap().model;
    let cases = [
        (format!("{rows}Total:,1,1"), 22),
        (format!("{rows}合计,1,1\n平均,1,1"), 22),
        (rows.replace("s0,", "TOTAL,"), 2),
        (rows.replace("s3,", "Subtotal,"), 5),
        (rows.replace("s3,", "s2 Total,"), 5),
        (rows.replace("s3,", "朝阳 汇总,"), 5),
    ];
    for (text, line) in cases {
        let expected = format!("line {line}, column 1 (shop): this is a row of totals");
        assert!(read(&text, &columns).unwrap_err().to_string().contains(&expected), "{text}");
        assert!(model.evaluate(sheet(&text)).unwrap_err().to_string().contains(&expected));
    }
    let unnamed = read(&format!("{rows},67,50"), &columns).unwrap_err().to_string();
    assert!(unnamed.contains("line 22, column 2 (x): this is a row of totals"), "{unnamed}");
    for text in [
        rows.replace("s9,", "total,").replace("s19,", "total,"),
        rows.replace("s18,", "total,").replace("s19,", "total,"),
        twenty("shop,x,y", |row| format!("s,{},{row}", 1 << row)),
    ] {
        read(&text, &columns).unwrap();
    }
}

#[test]
fn faults_name_their_place() {
    let cases = [
        ("a,b,c\n1,2,x\n3,six,y\n5,6,x", "line 3, column 2 (b): \"six\" is not a number"),
        ("a,b\n1,\n2,NA", "the target \"b\" has no values"),
        ("a,b\n1,0.5\n2,inf\n3,1.5", "line 3, column 2 (b): \"inf\" is not a number"),
        ("a,b\n1,x\n1e300,y", "line 3, column 1 (a): 1e300 is over the limit"),
        ("a,b,c\np,1,2\nq,3,4\nTotal,4,6", "line 4, column 1 (a): this is a row of totals"),
        ("a,b\n1,x\n2,x", "the target \"b\" has only one class"),
        ("a,a,b\n1,2,x\n2,3,y", "more than one column is named \"a\""),
        ("a,b\n", "there are no rows"),
        (
            "a,b\n1,x\n1,y",
            "no column is left to learn from; \"a\" was left out, as it never changes",
        ),
        ("a\n1\n2", "no column is left to learn from"),
        (
            &table("w,c", 20, 0, |row, _| format!("{row} kg,{}", row % 2)),
            "\"0 kg\" is not a number",
        ),
        (
            &twenty("w,c", |row| format!("{row}{},{}", ["g", "kg", "t"][row % 3], row % 2)),
            "\"0g\" is not",
        ),
        (
            &twenty("w,c", |row| format!("{}{row},{}", ["$", "€"][row % 2], row % 2)),
            "\"$0\" is not",
        ),
        (
            &table("w,c", 40, 0, |row, [x, ..]| match row % 3 {
                0 => format!("{x},a"),
                _ => "<0.01,b".into(),
            }),
            "line 3, column 1 (w): \"<0.01\" is not a number",
        ),
        (&twenty("x,id", |row| format!("{},{row}", row % 3)), "the target \"id\" looks like an id"),
        ("a,b\n20%,x\n0.3,y\n0.4,x", "\"20%\" is not in the unit of every number"),
        (
            &twenty("area,y", |row| {
                format!(
                    "{},{row}.5",
                    ["East", "West", ""][if row % 10 == 0 { row / 10 } else { 2 }]
                )
            }),
            "if cells were merged, fill them in",
        ),
        ("a|b\n1|x\n2|y", "commas, semicolons, tabs or spaces must part its cells"),
    ];
    for (text, expected) in cases {
        let message = read(text, &Columns::default()).unwrap_err().to_string();
        assert!(
            message.starts_with("t.csv") && message.contains(expected),
            "{message:?} lacks {expected:?}"
        );
    }
}

#[test]
fn columns_with_nothing_to_learn_are_left_out() {
    let text = table(",n,Customer ID,name,same,blank,x,class", 30, 0, |row, [x, ..]| {
        format!("{row},{},{},person {row},7,,{x},{}", row + 1, 900 - 7 * row, row / 15)
    });
    let data = read(&text, &Columns::default()).unwrap();
    let reasons = Vec::from_iter(data.unused().iter().map(|unused| unused.1));
    let id = Unused::Identifier;
    assert_eq!(reasons, [Unused::Unnamed, id, id, id, Unused::Constant, Unused::Empty]);
    assert_eq!(data.inputs().ncols(), 1);

    let paid = twenty("AMOUNT PAID,price index,class", |row| {
        format!("{0},{0},{1}", row * 7 % 20, row % 2)
    });
    assert_eq!(read(&paid, &Columns::default()).unwrap().unused(), []);

    let asked = Columns { inputs: vec!["N".into(), "x".into()], ..Columns::default() };
    assert_eq!(read(&text, &asked).unwrap().inputs().ncols(), 2);
}

#[test]
fn chinese_ids_long_codes_and_durations_are_left_out() {
    let text = table("学号,手机号,证件,时长,信号,类别", 200, 0, |row, [x, ..]| {
        let code = row * 7919;
        let end = if row % 11 == 0 { "X" } else { "3" };
        let count = 3 * row;
        let seconds = row % 60;
        format!("{count},138{code:08},1101051990{code:07}{end},1:{seconds:02},{count},{}", x < 0.5)
    });
    let data = read(&text, &Columns::default()).unwrap();
    let id = Unused::Identifier;
    assert_eq!(
        Vec::from_iter(data.unused().iter().map(|unused| unused.1)),
        [id, id, id, Unused::Times]
    );
    assert_eq!(data.schema().inputs[0].name(), "信号");
}

#[test]
fn the_task_follows_from_the_target() {
    let classes = |name: &str, task, value: &dyn Fn(usize) -> String| {
        let text =
            table(&format!("x,{name}"), 600, 0, |row, [x, ..]| format!("{x},{}", value(row)));
        let data = read(&text, &Columns { task, ..Columns::default() }).unwrap();
        data.schema().targets[0].labels().map(<[String]>::to_vec)
    };
    let count = |name, task, value: &dyn Fn(usize) -> String| {
        classes(name, task, value).map(|labels| labels.len())
    };
    assert_eq!(count("y", None, &|row| (row % 5).to_string()), Some(5));
    assert_eq!(count("y", None, &|row| (row % 26).to_string()), Some(26));
    assert_eq!(count("y", None, &|row| row.isqrt().to_string()), None);
    assert_eq!(count("label", None, &|row| row.isqrt().to_string()), Some(25));
    assert_eq!(count("y", None, &|row| format!("{}.5", row % 3)), None);
    assert_eq!(count("y", Some(Task::Regression), &|row| (row % 5).to_string()), None);
    let spellings = ["10", "2.0", "2", "007", "Rosé", "ｒｏｓｅ\u{301}.", "a", "A"];
    let labels = classes("y", Some(Task::Classification), &|row| spellings[row % 8].into());
    assert_eq!(labels.unwrap(), ["2", "007", "10", "A", "a", "Rosé"]);
}

#[test]
fn missing_inputs_are_filled_and_flagged() {
    let columns = Columns::default();
    let data = read("a,b,c\n1,p,x\nNA,,y\n3,q,x", &columns).unwrap();
    for gap in ["无", "#DIV/0!"] {
        assert_eq!(read(&format!("a,b,c\n1,p,x\n{gap},,y\n3,q,x"), &columns).unwrap(), data);
    }
    let expected = [[0.0, 0.0, 1.0, 0.0], [0.5, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0]];
    assert_eq!(data.inputs(), bp_core::ndarray::aview2(&expected));

    // A column that was whole in training has no flag, whose weights would be untrained.
    let whole = read("a,c\n1,x\n3,y", &columns).unwrap();
    let later = Dataset::read_as(sheet("a,c\n,x"), whole.schema()).unwrap();
    assert_eq!(later.inputs(), bp_core::ndarray::aview2(&[[0.5]]));
}

#[test]
fn large_offsets_and_long_tails_keep_their_detail() {
    let make = |seed| {
        table("time,size,class", 500, seed, |_, [time, size, _]| {
            format!("{},{},{}", 1.7e12 + time, (20.0 * size).exp(), (time > 0.5) != (size > 0.4))
        })
    };
    let model = quick(100).train(&read(&make(1), &Columns::default()).unwrap()).unwrap().model;
    assert!(model.evaluate(sheet(&make(2))).unwrap().accuracy().unwrap() > 0.9);
}

#[test]
fn predictions_find_columns_by_name_and_report_unknown_categories() {
    let columns = Columns { targets: Targets::Last(2), ..Columns::default() };
    let model = quick(5).train(&read(&shapes(60, 1), &columns).unwrap()).unwrap().model;
    let plain = predictions(&model, "x,y,shape\n0.1,0.7,disc");
    assert!(plain.starts_with("area,inside,p(inside=no),p(inside=yes)\n"));
    assert_eq!(predictions(&model, "SHAPE;note;Y;X\nDisc;hello;0,7;0,1"), plain);
    let unknown = model.predict(sheet("x,y,shape\n0,0,disc\n0,0,star\n0,0,ring"), |_| {}).unwrap();
    assert_eq!((unknown[0].cells, unknown[0].line, &*unknown[0].text), (2, 3, "star"));
}

#[test]
fn written_text_is_never_a_formula() {
    let data = read("x,=y\n0,=A1\n1,@B2", &Columns::default()).unwrap();
    let model = quick(60).train(&data).unwrap().model;
    let mut out = Vec::new();
    model.write_predictions(sheet("id,x\n+cmd,0"), &["id".into()], false, &mut out).unwrap();
    assert_eq!(out, b"id,'=y\n'+cmd,'=A1\n");
}

#[test]
fn gaps_are_counted_and_rows_with_no_target_are_skipped() {
    let gaps = |column: &str, cells, line| Gaps { column: column.into(), cells, line };
    for [first, second] in [["1.5", "2.5"], ["x", "y"]] {
        let text = format!("a,b\n1,{first}\n900,NA\n,{second}\n3,\n5,{first}\n");
        let data = read(&text, &Columns::default()).unwrap();
        assert_eq!((data.rows(), data.schema().inputs[0].range()), (3, Some([1.0, 5.0])));
        assert_eq!(data.remarks().skipped, [gaps("b", 2, 3)]);
        assert_eq!(data.remarks().filled, [gaps("a", 1, 4)]);
        let strict = read(&text, &Columns { fill_missing: false, ..Columns::default() });
        assert!(
            strict.unwrap_err().to_string().contains("line 4, column 1 (a): the cell is empty")
        );
    }
}

#[test]
fn tickets_sparse_names_and_compact_dates_are_left_out() {
    let text = table("ticket,cabin,date,x,class", 120, 0, |row, [x, y, _]| {
        let ticket = format!("{}{}", if row % 4 == 0 { "PC " } else { "" }, (y * 1e6) as u32);
        let cabin = if row % 4 == 0 { format!("C{row}") } else { String::new() };
        format!("{ticket},{cabin},2014{:02}{:02}T000000,{x},{}", 1 + row % 12, 1 + row % 5, row % 2)
    });
    let data = read(&text, &Columns::default()).unwrap();
    let reasons = Vec::from_iter(data.unused().iter().map(|unused| unused.1));
    assert_eq!(reasons, [Unused::Identifier, Unused::Sparse, Unused::Times]);
}

#[test]
fn a_unit_that_differs_from_training_is_an_error() {
    let text = twenty("rate,size,y", |row| format!("{row}%,{},{row}.5", row * row));
    let model = quick(1).train(&read(&text, &Columns::default()).unwrap()).unwrap().model;
    for (row, expected) in [
        ("12,4", "column 1 (rate): this column had the unit % in training, but here it has \"12\""),
        ("$12,4", "had the unit %"),
        ("12%,4%", "column 2 (size): this column had no unit"),
    ] {
        let text = format!("rate,size,y\n{row},1");
        assert!(model.predict(sheet(&text), |_| {}).unwrap_err().to_string().contains(expected));
        assert!(
            Dataset::read_as(sheet(&text), model.schema())
                .unwrap_err()
                .to_string()
                .contains(expected)
        );
    }
    assert_eq!(predictions(&model, "rate,size\n0,4"), predictions(&model, "rate,size\n0％,4"));
}

#[test]
fn rows_far_outside_the_training_range_are_marked() {
    let model = quick(1)
        .train(&read("a,b,y\n10,0,1.5\n20,1,2.5\n15,2,3.5", &Columns::default()).unwrap())
        .unwrap()
        .model;
    let mut out = Vec::new();
    let extras = Extras { marks: true, ..Extras::default() };
    let remarks =
        model.write_answers(sheet("a,b\n24,1\n26,1\n,1\n4,9"), &extras, &mut out).unwrap();
    let marks = str::from_utf8(&out).unwrap().lines().map(|line| line.split_once(',').unwrap().1);
    assert_eq!(Vec::from_iter(marks), ["outside training range", "", "a", "", "a; b"]);
    assert_eq!(
        (&remarks.outside[0].lines[..], remarks.outside[0].range),
        (&[3, 5][..], [10.0, 20.0])
    );
}
