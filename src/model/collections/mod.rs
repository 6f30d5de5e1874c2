//! Containers that know nothing of the model.

mod arena;
mod chunked_map;
mod layout;
mod listings;
mod short_queue;
mod sorted_list;

pub(in crate::model) use self::arena::SLOT_BITS;
pub use self::arena::{Arena, Id};
pub(in crate::model) use self::chunked_map::ChunkedMap;
pub use self::layout::ListLayout;
pub(in crate::model) use self::listings::{ExactSum, Listing, Listings, SHORT_LIST};
pub use self::short_queue::ShortQueue;
pub(in crate::model) use self::sorted_list::{Item, SortedList};
