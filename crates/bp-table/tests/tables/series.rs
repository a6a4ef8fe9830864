use bp_table::classic_nets::ForecasterSettings;
use bp_table::{ForecastModel, ForecastSettings, Series};

use crate::{sheet, table};

#[test]
fn rows_from_new_to_old_are_turned_round_and_the_time_goes_on() {
    let cases = [
        ("year,v\n2001,1\n2002,2\n2003,3", "year,v\n2004,"),
        ("year,v\n2003,3\n2002,2\n2001,1", "year,v\n2004,"),
        ("day,v\n2024-10-1,3\n2024-9-30,2\n2024-9-29,1", "day,v\n2024-10-02,"),
        ("month,v\n202411,1\n202412,2\n202501,3", "month,v\n2025-02,"),
        ("month,v\n202010,1\n202011,2\n202012,3", "month,v\n2021-01,"),
        ("序号,日期,v\n1,20240131,3\n2,20240130,2\n3,20240129,1", "日期,v\n2024-02-01,"),
        ("month,v\n2023.12,3\n2023.11,2\n2023.10,1", "step,v\n1,"),
        ("季度,v\n2022年第一季度,3\n2021年第四季度,2\n2021年第三季度,1", "季度,v\n2022Q2,"),
        ("月,v\n二〇二三年十一月,3\n二〇二三年十月,2\n二〇二三年九月,1", "月,v\n2023-12,"),
        ("day,v\n2023-11-30,1\n2023-12-31,2\n2024-01-31,3", "day,v\n2024-02-29,"),
        ("day,v\n2024-01-01,1\n2024-01-08,2\n2024-01-15,3", "day,v\n2024-01-22,"),
        ("month,v\n(date),-\n2024-03,3\n2024-02,2\n2024-01,1\nSource: shop,", "month,v\n2024-04,"),
        ("v\n1\n2\n3", "step,v\n1,"),
        ("day,v\n01/02/2024,3\n31/01/2024,2\n30/01/2024,1", "day,v\n2024-02-02,"),
        ("day,v\n1/2/24,3\n1/1/24,2\n12/31/23,1", "step,v\n1,"),
        ("day,v\n01.11.2023,1\n01.12.2023,2\n01.01.2024,3", "day,v\n2024-02-01,"),
        ("day,v\n\"Jan 2, 2024\",3\n\"Jan 1, 2024\",2\n\"Dec 31, 2023\",1", "day,v\n2024-01-03,"),
        ("month,v\nJan-24,3\nDec-23,2\nNov-23,1", "step,v\n1,"),
        ("quarter,v\n2024Q1,3\n2023Q4,2\n2023Q3,1", "quarter,v\n2024Q2,"),
        ("月份,v\n2024年1月,3\n2023年12月,2\n2023年11月,1", "月份,v\n2024-02,"),
        (
            "at,v\n2024-01-01 10:00,3\n2024-01-01 09:00,2\n2024-01-01 08:00,1",
            "at,v\n2024-01-01 11:00:00,",
        ),
        ("at,v\n10:00,3\n9:30,2\n9:00,1", "step,v\n1,"),
        ("saved,year,v\n2024-01-01,2003,3\n2024-01-01,2002,2\n2024-01-01,2001,1", "year,v\n2004,"),
        ("paid,year,v\n2024-01-05,2003,3\n2024-01-09,2002,2\n2024-01-07,2001,1", "year,v\n2004,"),
        ("year,month,v\n2024,1,3\n2023,12,2\n2023,11,1", "step,v\n1,"),
        ("date,hour,v\n2024-01-01,22,1\n2024-01-01,23,2\n2024-01-02,0,3", "step,v\n1,"),
        ("shop,v,year,note\nA,3,2003,\nA,2,2002,wet\nA,1,2001,", "year,v\n2004,"),
    ];
    for (text, start) in cases {
        let series = Series::read(sheet(text), None).unwrap();
        let mut out = Vec::new();
        assert_eq!(series.values(), [1.0, 2.0, 3.0], "{text}");
        series.write_forecast(&[4.0], &mut out).unwrap();
        assert!(out.starts_with(start.as_bytes()), "{text}");
    }
    assert_eq!(Series::read(sheet("v\n3\n2\n1"), None).unwrap().values(), [3.0, 2.0, 1.0]);
}

#[test]
fn months_after_a_point_need_no_leading_zero() {
    let text = "month,v\n2024.1,5\n2023.12,4\n2023.11,3\n2023.10,2\n2023.9,1";
    assert_eq!(Series::read(sheet(text), None).unwrap().values(), [1.0, 2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn dates_that_skip_are_noticed() {
    for (dates, line) in [
        ("2023-11 2023-12 2024-01 2024-02", None),
        ("2023-10 2023-11 2023-12 2024-03", Some(5)),
        ("2024-02-28 2024-02-29 2024-03-01 2024-03-02", None),
        ("2023-12-01 2024-01-01 2024-02-01 2024-03-01", None),
        ("2024-01-05 2024-01-01 2023-12-31 2023-12-30", Some(3)),
    ] {
        let text = format!("at,v\n{},1", dates.replace(' ', ",1\n"));
        let series = Series::read(sheet(&text), None).unwrap();
        assert_eq!(series.order().unwrap().gap_line, line, "{dates}");
    }
}

#[test]
fn rows_that_make_no_series_are_refused() {
    let cases = [
        (
            "day,v\n2024-01-01,1\n2024-01-03,3\n2024-01-02,2",
            "line 4, column 1 (day): the rows are not in order",
        ),
        (
            "shop,year,v\nA,2001,1\nA,2002,2\nB,2001,5\nB,2002,6",
            "line 4, column 2 (year): the rows are not in order",
        ),
        (
            "day,shop,v\n2024-01-01,A,1\n2024-01-01,B,5\n2024-01-02,A,2",
            "line 3, column 1 (day): this date is also",
        ),
        ("day,at,v\n2024-01-01,9:00,1\n2024-01-03,9:30,3\n2024-01-02,9:45,2", "not in order"),
        (
            "day,year,v\n2023-01-01,2023,1\n2023-01-01,2023,3\n2024-01-01,2024,2",
            "this date is also",
        ),
        ("t,v\n1,5 kg\n2,6 kg", "line 2, column 2 (v): \"5 kg\" is not a number"),
    ];
    for (text, expected) in cases {
        let message = Series::read(sheet(text), None).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_backtest_scores_the_last_values() {
    let text = table("t,v", 80, 0, |row, _| format!("{row},{}", [0, 2, 4, 2][row % 4]));
    let series = Series::read(sheet(&text), None).unwrap();
    let settings = ForecasterSettings { nets: 1, ..Default::default() };
    let test = series.backtest(10, &settings).unwrap();
    assert_eq!(test.last_value.mse(), 4.0);
    assert!(test.elman.mse() < 0.1);
    assert!(series.backtest(80, &settings).is_err());
}

#[test]
fn missing_values_and_missing_rows_are_bridged() {
    let text = "day,v\n2024-01-02,\n2024-01-03,1\n2024-01-04,NA\n2024-01-05,3\n2024-01-09,7\n2024-01-10,8\n2024-01-11,9\n2024-01-12,10";
    let series = Series::read(sheet(text), None).unwrap();
    // The rows are weekdays, so Monday is missing but the weekend is not.
    assert_eq!(series.values(), [1.0, 2.0, 3.0, 5.0, 7.0, 8.0, 9.0, 10.0]);
    assert_eq!(Vec::from_iter(series.bridged()), [("v", 2)]);
    let mut out = Vec::new();
    series.write_forecast(&[11.0], &mut out).unwrap();
    assert!(out.starts_with(b"day,v\n2024-01-15,"));
}

fn few_nets() -> ForecastSettings {
    ForecastSettings { nets: ForecasterSettings { nets: 1, ..Default::default() }, seasons: None }
}

#[test]
fn a_season_is_found_only_where_there_is_one() {
    let seasons = |value: &dyn Fn(f64, f64) -> f64| {
        let text = table("v", 200, 1, |row, [noise, ..]| value(row as f64, noise).to_string());
        ForecastModel::fit(&Series::read(sheet(&text), None).unwrap(), &few_nets())
            .unwrap()
            .seasons()
            .to_vec()
    };
    assert_eq!(seasons(&|time, noise| time + 4.0 * (time % 9.0) + noise), [9]);
    assert_eq!(seasons(&|time, noise| time + noise), [0_usize; 0]);
    assert_eq!(seasons(&|time, _| 0.1 * time), [0_usize; 0]);
}

#[test]
fn a_year_of_days_beats_last_year_and_stays_within_its_intervals() {
    let text = table("date,v", 1460, 1, |row, [a, b, c]| {
        let date = jiff::civil::date(2018, 1, 1) + jiff::Span::new().days(row as i64);
        format!(
            "{date},{}",
            10.0 * (row as f64 * std::f64::consts::TAU / 365.25).sin() + 2.0 * (a + b + c)
        )
    });
    let test = Series::read(sheet(&text), None).unwrap().test(365, 0.8, &few_nets()).unwrap();
    assert_eq!(test.season, 365);
    assert!(
        test.model.rmse() < 0.85 * test.naive.rmse() && (0.7..0.92).contains(&test.covered),
        "{test:?}"
    );
}

#[test]
fn rows_after_the_last_value_give_the_future_of_the_inputs() {
    let text = table("t,price,sold", 60, 1, |row, [price, noise, _]| {
        format!("{row},{},{}", 10.0 * price, row as f64 - 30.0 * price + noise)
    });
    let text = text + "60,0,\n61,10,\n";
    let series = Series::read_with_inputs(sheet(&text), None, &["price".into()]).unwrap();
    let model = ForecastModel::fit(&series, &few_nets()).unwrap();
    assert!((model.effects()[0].1 + 3.0).abs() < 0.1 && series.steps_with_inputs() == Some(2));
    let values = model.forecast(&series, 3, None).unwrap().values;
    assert!((values[0] - 60.5).abs() < 1.0 && (values[1] - 31.5).abs() < 1.0, "{values:?}");
}
