//! A sorted list that costs nothing to copy. It is a B-tree whose copies share their nodes until one changes.

use std::rc::Rc;

/// The most items in a leaf, and the most children of any other node.
const WIDEST: usize = 32;

/// Items are sorted by `key` and then by `id`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub key: [u64; 3],
    pub id: u64,
    /// The bits of a float that is not negative, which sort as it does.
    weight: u64,
}

impl Item {
    pub fn new(key: [u64; 3], id: u64) -> Item {
        Item { key, id, weight: 0 }
    }

    pub fn weighing(self, weight: f64) -> Item {
        Item { weight: weight.to_bits(), ..self }
    }

    pub fn weight(self) -> f64 {
        f64::from_bits(self.weight)
    }

    /// The least item that could follow it.
    pub fn successor(self) -> Item {
        Item::new(self.key, self.id + 1)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SortedList(Rc<Node>);

#[derive(Clone, Debug, Default)]
struct Node {
    /// A leaf's items. Any other node has a lower bound for each child, of which the first is not used.
    items: Vec<Item>,
    children: Vec<Rc<Node>>,
    len: usize,
    /// The least weight under it, unless it is empty.
    lightest: u64,
}

impl Node {
    fn new(items: Vec<Item>, children: Vec<Rc<Node>>) -> Node {
        let mut node = Node { items, children, len: 0, lightest: 0 };
        node.recount();
        node
    }

    fn recount(&mut self) {
        self.len =
            if self.is_leaf() { self.items.len() } else { self.children.iter().map(|it| it.len).sum() };
        self.lightest = self.weights().min().unwrap_or(0);
    }

    fn weights(&self) -> impl Iterator<Item = u64> {
        let own = if self.is_leaf() { &self.items[..] } else { &[] };
        own.iter().map(|item| item.weight).chain(self.children.iter().map(|child| child.lightest))
    }

    fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    /// Where an item belongs among its items, or else among its children.
    fn place(&self, item: &Item) -> usize {
        match self.is_leaf() {
            true => self.items.partition_point(|other| other < item),
            false => self.items[1..].partition_point(|bound| bound <= item),
        }
    }

    /// If the node overflows, it gives up its later half.
    fn insert(&mut self, item: Item) -> Option<Node> {
        self.lightest = if self.len == 0 { item.weight } else { self.lightest.min(item.weight) };
        self.len += 1;
        let place = self.place(&item);
        if self.is_leaf() {
            self.items.insert(place, item);
        } else if let Some(later) = Rc::make_mut(&mut self.children[place]).insert(item) {
            self.items.insert(place + 1, later.items[0]);
            self.children.insert(place + 1, Rc::new(later));
        }
        (self.items.len() > WIDEST).then(|| {
            let children = self.children.split_off(self.children.len().min(WIDEST / 2));
            let later = Node::new(self.items.split_off(WIDEST / 2), children);
            self.recount();
            later
        })
    }

    /// Empty nodes are dropped, and thin ones are left as they are.
    fn remove(&mut self, item: Item) {
        let place = self.place(&item);
        if self.is_leaf() {
            self.items.remove(place);
        } else if self.children[place].len == 1 {
            self.items.remove(place);
            self.children.remove(place);
        } else {
            Rc::make_mut(&mut self.children[place]).remove(item);
        }
        self.len -= 1;
        if item.weight == self.lightest && !self.weights().any(|weight| weight == item.weight) {
            self.recount();
        }
    }

    fn find(&self, from: &Item, is_light: &impl Fn(f64) -> bool) -> Option<Item> {
        if !is_light(f64::from_bits(self.lightest)) {
            None
        } else if self.is_leaf() {
            self.items[self.place(from)..].iter().find(|item| is_light(item.weight())).copied()
        } else {
            self.children[self.place(from)..].iter().find_map(|child| child.find(from, is_light))
        }
    }

    fn each(&self, visit: &mut impl FnMut(&Item)) {
        match self.is_leaf() {
            true => self.items.iter().for_each(visit),
            false => self.children.iter().for_each(|child| child.each(visit)),
        }
    }
}

impl SortedList {
    pub(in crate::model) fn len(&self) -> usize {
        self.0.len
    }

    /// The item must be new.
    pub(in crate::model) fn insert(&mut self, item: Item) {
        if let Some(later) = Rc::make_mut(&mut self.0).insert(item) {
            let bounds = vec![Item::default(), later.items[0]];
            self.0 = Rc::new(Node::new(bounds, vec![self.0.clone(), Rc::new(later)]));
        }
    }

    /// The item must be there.
    pub(in crate::model) fn remove(&mut self, item: Item) {
        Rc::make_mut(&mut self.0).remove(item);
        while let [only] = &self.0.children[..] {
            self.0 = only.clone();
        }
    }

    pub(in crate::model) fn get(&self, mut index: usize) -> Item {
        let mut node = &self.0;
        while !node.is_leaf() {
            let mut children = node.children.iter();
            let holds_it =
                |child: &&Rc<Node>| index.checked_sub(child.len).map(|rest| index = rest).is_none();
            node = children.find(holds_it).expect("the index is below the length");
        }
        node.items[index]
    }

    /// The items from this one on.
    pub(in crate::model) fn from(&self, first: Item) -> impl Iterator<Item = Item> {
        let mut next = first;
        std::iter::from_fn(move || self.find(next, |_| true).inspect(|item| next = item.successor()))
    }

    /// The first item from this one on whose weight is light enough. Any lower weight must be so too.
    pub(in crate::model) fn find(&self, from: Item, is_light: impl Fn(f64) -> bool) -> Option<Item> {
        self.0.find(&from, &is_light)
    }

    pub(in crate::model) fn each(&self, mut visit: impl FnMut(&Item)) {
        self.0.each(&mut visit);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    fn items(list: &SortedList) -> Vec<Item> {
        let mut items = Vec::new();
        list.each(|item| items.push(*item));
        items
    }

    #[test]
    fn it_holds_what_a_sorted_vector_holds_and_copies_do_not_change() {
        let mut random = Seed::new(1).stream();
        let (mut list, mut plain, mut copies) = (SortedList::default(), Vec::<Item>::new(), Vec::new());
        for id in 0..12_000 {
            let new = Item::new([random.random_range(0..50), 0, 0], id);
            let place = plain.partition_point(|item| *item < new);
            let heaviest = f64::from(random.random_range(0..300));
            let light = plain[place..].iter().find(|item| item.weight() <= heaviest);
            assert_eq!(list.find(new, |weight| weight <= heaviest).as_ref(), light);
            // The list grows to three levels, and then empties.
            if plain.is_empty() || random.random_bool(if id < 5000 { 0.8 } else { 0.2 }) {
                plain.insert(place, new.weighing(random.random_range(0..1000).into()));
                list.insert(plain[place]);
            } else {
                let index = random.random_range(0..plain.len());
                assert_eq!(list.get(index), plain[index]);
                list.remove(plain.remove(index));
            }
            assert_eq!(list.len(), plain.len());
            copies.extend((id % 500 == 0).then(|| (list.clone(), plain.clone())));
        }
        assert!(copies.iter().any(|(_, plain)| plain.len() > 2 * WIDEST * WIDEST));
        for (list, plain) in copies {
            assert_eq!(items(&list), plain);
            assert_eq!(Vec::from_iter(list.from(Item::default())), plain);
        }
    }
}
