//! Six simulations of 200 tasks each, and every task of a simulation reads its mesh.

const MESHES = ["small_a", "small_b", "medium_a", "medium_b", "large_a", "large_b"];

fn on_create(workunit) {
    workunit.read(MESHES[workunit.id / 200 % MESHES.len()]);
}
