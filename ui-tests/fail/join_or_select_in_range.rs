use gpu_range::{gpu_range, scoped_range};
use tokio::{join, select, task::yield_now};

async fn by_path() {
    scoped_range!("wait", { tokio::join!(yield_now(), yield_now()) });
}

async fn by_branch() {
    scoped_range!("wait", { select! { () = yield_now() => {} } });
}

#[gpu_range]
async fn by_name() {
    scoped_range!("wait");
    join!(yield_now(), yield_now());
}

fn main() {}
