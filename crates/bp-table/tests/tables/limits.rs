//! What is over a limit is refused before the work starts.

use bp_core::Config;
use bp_table::classic_nets::SomSettings;
use bp_table::{ClusterMethod, Clusters, Columns, MAX_CLASSES, MAX_UNITS, Method, Plan};

use crate::{quick, read, shapes, table};

#[test]
fn nets_that_are_too_large_are_refused() {
    let data = read(&shapes(20, 1), &Columns::default()).unwrap();
    let cases = [
        (vec![MAX_UNITS + 1], "8192 units in a layer"),
        (vec![usize::MAX, 2], "8192 units in a layer"),
        (vec![3200, 3200], "10000000 weights"),
    ];
    for (hidden, expected) in cases {
        let method = Method::Backprop(vec![Config { hidden, ..Config::default() }]);
        let message = Plan { method, ..quick(1) }.train(&data).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_map_that_is_too_large_for_its_columns_is_refused() {
    let header = Vec::from_iter((0..2500).map(|column| format!("c{column}"))).join(",");
    let text = table(&header, 2, 0, |row, _| vec![row.to_string(); 2500].join(","));
    let som = ClusterMethod::Som(SomSettings { grid: Some([64, 64]), ..Default::default() });
    let error = Clusters::fit(&read(&text, &Columns::default()).unwrap(), &som).unwrap_err();
    assert!(error.to_string().contains("10000000 weights"), "{error}");
}

#[test]
fn too_many_classes_are_refused() {
    let text = table("x,class", 2 * MAX_CLASSES + 2, 0, |row, [x, ..]| format!("{x},k{}", row / 2));
    let error = read(&text, &Columns::default()).unwrap_err();
    assert!(error.to_string().contains("limit of 4096 classes"), "{error}");
}
