//! A generated workflow: each of four strips goes through three stages of four tiles, and all are joined.
//!
//! A tile reads the strip's file of the stage before, which its first tile writes.

const STRIPS = [["a0", "a1", "a2"], ["b0", "b1", "b2"], ["c0", "c1", "c2"], ["d0", "d1", "d2"]];

fn on_start() {
    let join = tile();
    for files in STRIPS {
        let parents = [];
        for stage in 0..files.len() {
            let tiles = [tile(), tile(), tile(), tile()];
            tiles[0].write(files[stage]);
            for next in tiles {
                for parent in parents { next.after(parent); }
                if stage > 0 { next.read(files[stage - 1]); }
            }
            parents = tiles;
        }
        for parent in parents { join.after(parent); }
        join.read(files[-1]);
    }
}

fn tile() { submit("mosaic") }
