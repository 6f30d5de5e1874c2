//! The cells of an experiment: each variant at each point of the sweep. They are worked out from
//! their numbers when needed, so a large grid takes no room.

use std::ops::Range;

use indexmap::IndexMap;
use rand::Rng;

use super::{Cell, Options, Setting, Study};
use crate::diagnostic::{Problem, Problems};
use crate::kernel::Seed;
use crate::scenario::{Axis, Design, Document, Files, Override, Scenario, Search, Variant};

pub(super) struct Grid {
    pub study: Study,
    pub document: Document,
    pub design: Design,
    pub files: Files,
    /// The numbers of the cells to run. An index counts from the first of them.
    numbers: Range<usize>,
    /// For each variant, the number after that of its last cell.
    ends: Vec<usize>,
    /// Replaces the seed of the one cell chosen.
    seed: Option<u64>,
}

impl Grid {
    pub fn read(study: Study, options: &Options) -> Result<Grid, Problems> {
        // With `--cell`, the seed is not made an override, since that would pin a sweep over seeds and renumber
        // the cells.
        let (seed, cell_seed) =
            if options.cell.is_some() { (None, options.seed) } else { (options.seed, None) };
        let flags = [
            seed.map(|seed| format!("seed={seed}")),
            options.replications.map(|count| format!("replications={count}")),
        ];
        let texts = options.overrides.iter().chain(flags.iter().flatten());
        let overrides = texts.map(|text| Override::parse(text)).collect::<Result<Vec<_>, _>>()?;
        let document = study.document()?.with_users(&overrides)?;
        let files = Files::default();
        let mut design = document.design(&files)?;
        if let Some(search) = design.search.as_mut().filter(|_| options.cell.is_some()) {
            search.paths.clear();
        }
        let mut cells = 0;
        let ends = Vec::from_iter(design.sizes().map(|size| {
            cells += size;
            cells
        }));
        let numbers = match options.cell {
            None => 0..cells,
            Some(number) if number < cells => number..number + 1,
            Some(number) => {
                let hint = format!("cells count from 0, and the last is {}", cells - 1);
                return Err(Problem::new(format!("there is no cell {number}")).hint(hint).into());
            }
        };
        Ok(Grid { study, document, design, files, numbers, ends, seed: cell_seed })
    }

    pub fn cells(&self) -> usize {
        self.numbers.len()
    }

    /// How many of the cells to run each of their variants has.
    pub fn sizes(&self) -> Vec<usize> {
        if self.cells() == 1 { vec![1] } else { self.design.sizes().collect() }
    }

    /// The search, unless it has no path left to search.
    pub fn search(&self) -> Option<&Search> {
        self.design.search.as_ref().filter(|search| !search.paths.is_empty())
    }

    /// The index of the cell with this number.
    pub fn index_of(&self, number: usize) -> usize {
        number - self.numbers.start
    }

    pub fn starts_with_first_variant(&self) -> bool {
        self.variant_number(0) == 0
    }

    fn variant_number(&self, index: usize) -> usize {
        self.ends.partition_point(|&end| end <= self.numbers.start + index)
    }

    fn variant(&self, index: usize) -> Option<&Variant> {
        self.design.variants.get(self.variant_number(index))
    }

    /// The cell's point on each axis that its variant has.
    fn swept(&self, index: usize) -> impl Iterator<Item = (&Axis, &Vec<Override>)> {
        let variant = self.variant_number(index);
        let start = variant.checked_sub(1).map_or(0, |earlier| self.ends[earlier]);
        let (point, mut stride) = (self.numbers.start + index - start, self.ends[variant] - start);
        self.design.axes(variant).map(move |axis| {
            stride /= axis.points.len();
            (axis, &axis.points[point / stride % axis.points.len()])
        })
    }

    /// `values` has one for each searched path.
    pub fn scenario(&self, index: usize, values: &[String]) -> Result<Scenario, Problems> {
        let mut scenario = self.document(index, values)?.resolve(&self.files)?;
        scenario.scripts.iter_mut().for_each(|attachment| self.study.locate(attachment));
        Ok(Scenario { seed: self.seed.unwrap_or(scenario.seed), ..scenario })
    }

    /// What the cell has at each path that any variant sets, unless that is a default or a search changes it.
    pub fn variant_settings(&self, index: usize) -> Vec<Setting> {
        let searched = || self.search().into_iter().flat_map(|search| &search.paths);
        let set = self.design.variants.iter().flat_map(|variant| &variant.overrides);
        let set: IndexMap<&str, &Override> = set.map(|it| (it.path(), it)).collect();
        let Some(Ok(document)) = (!set.is_empty()).then(|| self.document(index, &[])) else {
            return Vec::new();
        };
        let fixed = set.into_iter().filter(|(_, it)| !searched().any(|path| path.example().overlaps(it)));
        fixed.filter_map(|(path, _)| Some(Setting::new(path, document.text_at(path)?))).collect()
    }

    fn document(&self, index: usize, values: &[String]) -> Result<Document, Problems> {
        let mut searched = Vec::new();
        if let Some(search) = &self.design.search {
            searched.extend(search.paths.iter().zip(values).map(|(path, value)| path.setting(value)));
            searched.extend_from_slice(&search.pinned);
        }
        let variant = self.variant(index).map_or(&[][..], |variant| &variant.overrides);
        let mut overrides = match self.design.is_prediction(self.variant_number(index)) {
            true => [&searched, variant].concat(),
            false => [variant, &searched].concat(),
        };
        for (axis, point) in self.swept(index) {
            overrides.extend(point.iter().map(|setting| self.design.applied(axis, setting)));
        }
        self.document.with(&overrides)
    }

    /// The `--set` arguments that give the searched paths these values.
    pub fn assignments(&self, values: &[String]) -> Vec<String> {
        let paths = self.search().into_iter().flat_map(|search| &search.paths);
        paths.zip(values).map(|(path, value)| format!("{}={value}", path.path())).collect()
    }

    /// The cell with nothing but its names.
    pub fn blank_cell(&self, index: usize) -> Cell {
        let setting = |(place, swept): (usize, &Override)| Setting {
            follows: place > 0,
            ..Setting::new(swept.path(), swept.text())
        };
        Cell {
            number: self.numbers.start + index,
            variant: self.variant(index).map(|variant| variant.name.clone()),
            settings: self
                .swept(index)
                .flat_map(|(_, point)| point.iter().enumerate().map(setting))
                .collect(),
            ..Cell::default()
        }
    }
}

/// The first replication has the scenario's own seed, so `--seed` repeats any run. Later ones are
/// hashed rather than counted up, or experiments with seeds 1 and 2 would share nearly all their runs.
pub(super) fn run_seed(seed: u64, replication: usize) -> u64 {
    // Fifteen digits survive JSON readers and spreadsheets.
    const SEEDS: u64 = 10u64.pow(15);
    match replication {
        0 => seed,
        later => Seed::new(seed).named("replication").numbered(later as u64).stream().next_u64() % SEEDS,
    }
}
