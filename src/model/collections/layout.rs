//! Where the items of a list lie in memory, for machine code that reads them in place.

/// All in bytes.
#[derive(Clone, Copy, Debug, Hash)]
pub struct ListLayout {
    /// From the start of the list's owner to its `Vec`.
    pub list: usize,
    /// From one element to the next.
    pub stride: usize,
    /// From the start of an element to its item, and to the `u32` that an id's number must equal, if it has one.
    pub item: usize,
    pub number: Option<usize>,
}

impl ListLayout {
    /// For a `Vec<T>` at this offset.
    pub const fn of<T>(list: usize) -> ListLayout {
        ListLayout { list, stride: size_of::<T>(), item: 0, number: None }
    }

    pub const fn holding(self, item: usize) -> ListLayout {
        ListLayout { item, ..self }
    }

    /// For something that has the list's owner at this offset.
    pub const fn within(self, offset: usize) -> ListLayout {
        ListLayout { list: self.list + offset, ..self }
    }
}
