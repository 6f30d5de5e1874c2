//! A fast, scriptable simulator of volunteer computing and grids.
