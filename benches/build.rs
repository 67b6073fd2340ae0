fn main() {
    println!("cargo::rerun-if-changed=peers/peers.cpp");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false).include(gpu_range_conformance::nvtx_headers());
    build.flag("-falign-loops=64").file("peers/peers.cpp").compile("peers");
}
