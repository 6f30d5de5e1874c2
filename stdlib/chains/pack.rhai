//! Packs several short analyses into each workunit, so that they share one overhead.
//!
//! Attach it to a workload whose `size` is that of one analysis, before any script that splits
//! workunits. Each workunit then holds `analyses` of them, drawn one by one, so divide `initial` or
//! the rate of arrivals by as many.

const ANALYSES = param("analyses", 10);

if ANALYSES < 1 { throw "`analyses` must be at least 1"; }

track("chain", "packed", false);

fn on_create(workunit) {
    if !workunit.packed {
        workunit.packed = true;
        workunit.estimate *= ANALYSES;
        for other in 1..ANALYSES {
            workunit.size += draw_size(workunit.workload);
        }
    }
}
