//! `simdsl import boinc`, and runs that start from work in progress.

mod damage;
mod database;
mod estimates;
mod forecasts;
mod in_progress;
mod recordings;
mod settings;

use std::collections::BTreeMap;
use std::fs;

use crate::common::{Project, names_in, repository};

/// When the sample project starts, and a moment at which it has batches open.
const START: u32 = 1_772_409_600;
const MOMENT: u32 = START + 4 * 86_400 + 6 * 3600;

/// A dump of one table, to be read or changed cell by cell.
#[derive(Clone)]
struct Dump {
    titles: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// One row of a [`Dump`].
struct Cells<'a>(&'a [String], &'a mut Vec<String>);

impl Cells<'_> {
    fn place(&self, title: &str) -> usize {
        self.0.iter().position(|own| own == title).unwrap_or_else(|| panic!("there is no `{title}`"))
    }

    fn get(&self, title: &str) -> f64 {
        self.1[self.place(title)].parse().unwrap()
    }

    fn set(&mut self, title: &str, value: impl ToString) {
        let place = self.place(title);
        self.1[place] = value.to_string();
    }
}

impl Dump {
    fn parse(text: &str, separator: char) -> Dump {
        let mut rows =
            text.split_terminator('\n').map(|line| line.split(separator).map(String::from).collect());
        Dump { titles: rows.next().unwrap(), rows: rows.collect() }
    }

    /// Changes each row, and keeps those for which `change` is true.
    fn edit(mut self, mut change: impl FnMut(&mut Cells) -> bool) -> Dump {
        self.rows.retain_mut(|row| change(&mut Cells(&self.titles, row)));
        self
    }

    fn with_column(mut self, title: &str, value: &str) -> Dump {
        self.titles.push(title.into());
        self.rows.iter_mut().for_each(|row| row.push(value.into()));
        self
    }

    fn without_column(mut self, title: &str) -> Dump {
        let place = self.titles.iter().position(|own| own == title).unwrap();
        self.rows.iter_mut().chain([&mut self.titles]).for_each(|row| drop(row.remove(place)));
        self
    }

    fn column(&self, title: &str) -> Vec<&str> {
        let place = self
            .titles
            .iter()
            .position(|own| own == title)
            .unwrap_or_else(|| panic!("there is no `{title}`"));
        self.rows.iter().map(|row| row[place].as_str()).collect()
    }

    fn numbers(&self, title: &str) -> Vec<f64> {
        self.column(title).iter().map(|cell| cell.split(' ').next().unwrap().parse().unwrap()).collect()
    }

    fn text(&self) -> String {
        [&self.titles].into_iter().chain(&self.rows).map(|row| row.join("\t") + "\n").collect()
    }

    /// As `db_purge` writes it.
    fn archive(&self, element: &str) -> String {
        let record = |row: &Vec<String>| {
            let cells =
                self.titles.iter().zip(row).map(|(title, cell)| format!("  <{title}>{cell}</{title}>\n"));
            format!("<{element}>\n{}</{element}>\n", String::from_iter(cells))
        };
        format!("<archive>\n{}</archive>\n", String::from_iter(self.rows.iter().map(record)))
    }
}

fn sample_table(name: &str) -> Dump {
    Dump::parse(&fs::read_to_string(repository(&format!("traces/generated-boinc/{name}.tsv"))).unwrap(), '\t')
}

/// A project with the sample's files in its folder `dumps`.
fn sample() -> Project {
    let (project, folder) = (Project::new(), repository("traces/generated-boinc"));
    for name in names_in(&folder) {
        project.write(&format!("dumps/{name}"), fs::read(format!("{folder}/{name}")).unwrap());
    }
    project
}

impl Project {
    fn with_table(self, name: &str, dump: &Dump) -> Project {
        self.file(&format!("dumps/{name}.tsv"), dump.text())
    }

    /// Changes one table of the sample.
    fn edit(self, name: &str, change: impl FnMut(&mut Cells) -> bool) -> Project {
        let dump = Dump::parse(&self.read(&format!("dumps/{name}.tsv")), '\t');
        self.with_table(name, &dump.edit(change))
    }

    /// Imports `dumps` as a fresh `study`, and gives its files.
    #[track_caller]
    fn import(&self, args: &[&str]) -> BTreeMap<String, String> {
        let _ = fs::remove_dir_all(self.path("study"));
        self.run(&[&["import", "boinc", "dumps", "study"], args].concat()).success();
        names_in(self.path("study"))
            .into_iter()
            .map(|name| (name.clone(), self.read(&format!("study/{name}"))))
            .collect()
    }

    /// The error of an import, which must leave no study.
    #[track_caller]
    fn refusal(&self, args: &[&str]) -> String {
        let before = names_in(self.path(""));
        let error = self.run(&[&["import", "boinc", "dumps", "study"], args].concat()).error();
        assert_eq!(names_in(self.path("")), before);
        error.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ")
    }

    /// The first cell of the study's JSON report.
    #[track_caller]
    fn study(&self, args: &[&str]) -> serde_json::Value {
        self.run(&[&["study/scenario.ron", "--format", "json"], args].concat()).json()["cells"][0].take()
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
