fn main() {
    let _tokens = gpu_range::item_range!("token", async {});
}
