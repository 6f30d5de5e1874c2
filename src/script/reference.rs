//! The reference page of everything that scripts can call, made from the table itself.

use std::fmt::Write;

use super::api::SUBJECTS;
use super::table::Table;

fn page() -> String {
    let mut page = String::from(
        "# What scripts can call\n\n\
         <!-- Generated from src/script/api. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`. -->\n\n\
         Times are seconds, sizes FLOP and speeds FLOPS. An integer is accepted wherever a float is wanted.\n\
         Entries marked † are closed to scheduler scripts and to `validate`, unless the scenario sets `oracle: true`.\n\
         [hooks.md](hooks.md) lists the hooks, and [scripts.md](scripts.md) covers `param`, `track` and imports.\n",
    );
    for (title, declare) in SUBJECTS {
        let mut table = Table::default();
        declare(&mut table);
        write!(page, "\n## {title}\n\n| | |\n|---|---|\n").unwrap();
        for entry in table.entries() {
            writeln!(page, "| `{entry}`{} | {} |", if entry.is_truth { " †" } else { "" }, entry.doc)
                .unwrap();
        }
    }
    page
}

#[test]
fn the_reference_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/api.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    assert!(
        stored.lines().eq(page().lines()),
        "docs/api.md is stale; its first comment says how to rewrite it"
    );
}
