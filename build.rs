fn main() {
    // The embedding macro cannot tell Cargo about scripts that are added or removed.
    println!("cargo::rerun-if-changed=stdlib");
}
