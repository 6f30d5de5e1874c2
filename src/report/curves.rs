//! Finds scripts' curves among a cell's metrics.

use indexmap::IndexMap;

use crate::experiment::Cell;

/// The points of each curve, by its name and axis.
pub fn of(cell: &Cell) -> IndexMap<(&str, &str), Vec<&str>> {
    let mut curves: IndexMap<_, Vec<_>> = IndexMap::new();
    for (_, metric, _) in cell.metrics.iter() {
        if let [custom, name, axis, point, figure] = &metric.path[..]
            && custom == "custom"
            && figure == "count"
        {
            curves.entry((name.as_str(), axis.as_str())).or_default().push(point.as_str());
        }
    }
    curves
}

/// The dotted name of a point's `count`, `mean` or `stddev`.
pub fn metric((name, axis): (&str, &str), point: &str, figure: &str) -> String {
    format!("custom.{name}.{axis}.{point}.{figure}")
}
