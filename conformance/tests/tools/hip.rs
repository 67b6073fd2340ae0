//! Waits through HIP: a stand-in, and the real runtime on a machine with no AMD GPU.

use crate::{
    device::{create_context, with_driver},
    foreign, stand_in,
};
use gpu_range::{
    device::{self, Stream},
    mark, scoped_range,
};
use gpu_range_conformance::{Scenario, scenario};

const HIP: &str = "libamdhip64.so.7";

fn with_hip(scenario: &mut Scenario) -> &mut Scenario {
    let hip = stand_in::build(scenario, "hip.c", HIP, &[]);
    with_driver(scenario).env("LD_PRELOAD", hip)
}

#[test]
fn waits_go_through_hip_when_the_program_has_loaded_it() {
    let mut scenario = scenario(|| {
        scoped_range!("synced", sync, {});
        println!("{:?}", device::timed(|| mark!("timed")).map_err(|error| error.to_string()));
    });
    assert_eq!(
        stand_in::run(with_hip(&mut scenario)),
        "hip wait; push synced; hip wait; pop; hip wait; mark timed; hip wait"
    );
    let stdout = scenario.env("HIP_ERROR", "719").run().stdout;
    assert!(stdout.contains("hipDeviceSynchronize failed: hipErrorLaunchFailure (719)"));
}

#[test]
fn waits_go_to_cuda_when_the_real_hip_has_no_gpu() {
    let mut scenario = scenario(|| {
        create_context();
        scoped_range!("synced", sync, {});
        device::timed(|| mark!("timed")).unwrap();
    });
    let real = std::env::var("HIP_RUNTIME").expect("`source .ci/tools` sets HIP_RUNTIME");
    with_driver(&mut scenario).env("LD_PRELOAD", real).env("HIP_VISIBLE_DEVICES", "-1");
    assert!(!scenario.run().stderr.contains("gpu-range:"));
    assert_eq!(stand_in::heard(&scenario), "wait; push synced; wait; pop; wait; mark timed; wait");
}

#[test]
fn a_cuda_stream_is_waited_for_through_cuda() {
    let mut scenario = scenario(|| {
        create_context();
        // SAFETY: the stand-in does not read the handle.
        let stream = unsafe { Stream::from_cuda(0x20 as *mut u8) };
        scoped_range!("synced", sync, stream = stream, {});
    });
    assert_eq!(stand_in::run(with_hip(&mut scenario)), "wait; push synced; wait; pop");
}

#[test]
fn no_wait_breaks_a_graph_that_is_being_captured() {
    let mut scenario = scenario(|| {
        // SAFETY: the stand-in does not read the handle.
        let stream = unsafe { Stream::from_hip(0x11 as *mut u8) };
        scoped_range!("named", sync, stream = stream, {
            foreign::call(HIP, c"begin_capture", 0x11);
        });
        foreign::call(HIP, c"begin_capture", 0x10);
        scoped_range!("unnamed", sync, {});
        assert!(device::timed(|| ()).unwrap_err().to_string().contains("graph"));
    });
    assert_eq!(
        stand_in::run(with_hip(&mut scenario)),
        "hip wait; push named; pop; push unnamed; pop"
    );
}
