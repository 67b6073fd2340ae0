//! Every CUPTI struct, constant and signature in the collector, against NVIDIA's headers.

#[path = "../../../device/src/cupti/abi.rs"]
#[allow(dead_code)]
mod ours;

use crate::gpu::{VERSIONS, include_flag, installation};
use gpu_range_conformance::{compiler, run, stdout};
use ours::*;
use std::{
    ffi::{c_char, c_void},
    fs,
    mem::offset_of,
    process::Command,
};

const SOURCE: &str = include_str!("../../../device/src/cupti/abi.rs");
/// A signature as a number: a digit for the size of its result and of each parameter.
const SHAPE: &str = "template <class R, class... A> constexpr long shape(R (*)(A...)) {
    long n = 1; if constexpr (!std::is_void_v<R>) n = sizeof(R); ((n = n * 10 + sizeof(A)), ...); return n; }";

/// Each pair is a C++ expression and its value.
fn check(version: u32, claims: &[(String, String)]) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("claims.cpp");
    let claims = claims.iter().map(|(what, value)| format!("static_assert({what} == {value});\n"));
    let header = format!("#include <cupti.h>\n#include <type_traits>\n{SHAPE}\n");
    let known = format!("static_assert(CUDA_VERSION / 1000 == {version});\n");
    fs::write(&source, header + &known + &claims.collect::<String>()).unwrap();
    let mut command: Command = compiler(&source, &folder.path().join("claims.o"));
    run(command.args([&include_flag(version), "-std=c++17", "-c"]));
}

#[test]
fn constants_match_the_headers() {
    const NEWER: [&str; 2] =
        ["CBID_RESOURCE_GRAPH_NODE_UPDATED", "ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER"];
    for version in VERSIONS {
        let lines = SOURCE.lines().filter_map(|line| line.strip_prefix("pub const "));
        let numbers = lines.filter_map(|line| {
            let (name, value) = (line.split_once(':')?.0, line.split_once("= ")?.1);
            let prefix = if name.starts_with("CU") { "" } else { "CUPTI_" };
            (version > 12 || !NEWER.contains(&name))
                .then(|| (format!("{prefix}{name}"), value.replace(';', "")))
        });
        let copies = (1..).zip(MEMCPY_KINDS).map(|(number, kind): (u32, _)| {
            (format!("CUPTI_ACTIVITY_MEMCPY_KIND_{}", kind.to_uppercase()), number.to_string())
        });
        let claims: Vec<_> = numbers.chain(copies).collect();
        let missing = if version == 12 { NEWER.len() } else { 0 };
        assert_eq!(claims.len() + missing, SOURCE.matches("\npub const").count() - 1 + 10);
        check(version, &claims);
    }
}

#[test]
fn signatures_match_the_headers() {
    macro_rules! claims {
        ($($name:ident $symbol:literal ($($type:ty),*);)*) => { vec![$((
            format!("shape({})", $symbol.to_str().unwrap()),
            [size_of::<Status>() $(, size_of::<$type>())*].map(|size| size.to_string()).concat(),
        )),*] };
    }
    let mut claims = ours::functions!(claims);
    for (callback, shape) in [
        ("CallbackFunc", 18448),
        ("BuffersCallbackRequestFunc", 1888),
        ("BuffersCallbackCompleteFunc", 184888),
        ("TimestampCallbackFunc", 8),
    ] {
        claims.push((format!("shape(CUpti_{callback}())"), shape.to_string()));
    }
    VERSIONS.into_iter().for_each(|version| check(version, &claims));
    check(13, &[("shape(cuptiActivityGetEnabledKinds)".to_owned(), "48888".to_owned())]);
}

#[test]
fn the_real_libraries_have_every_function() {
    macro_rules! symbols {
        ($($name:ident $symbol:literal $parameters:tt;)*) => { [$($symbol.to_str().unwrap()),*] };
    }
    for version in VERSIONS {
        let library = installation(version).join(format!("lib/libcupti.so.{version}"));
        let listed = stdout(Command::new("nm").args(["-D", "--defined-only"]).arg(library));
        for symbol in ours::functions!(symbols) {
            assert!(listed.split([' ', '@', '\n']).any(|word| word == symbol), "{symbol}");
        }
    }
}

#[test]
fn structs_match_every_record_version_since_cupti_12_0() {
    fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
        size_of::<F>()
    }
    fn camel_case(name: &str) -> String {
        let mut words = name.split('_');
        let first = words.next().unwrap().to_owned();
        words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
    }
    for version in VERSIONS {
        let (mut claims, mut fields) = (Vec::new(), 0);
        macro_rules! claim {
            ($($ours:ident $suffixes:expr => $($field:ident)*;)*) => {$($(
                fields += 1;
                for suffix in $suffixes {
                    let theirs = format!("CUpti_{}{suffix}", stringify!($ours));
                    let (name, size) = (camel_case(stringify!($field)), size_of_field(|of: &$ours| &of.$field));
                    let axes: &[_] = if size == 12 { &["X", "Y", "Z"] } else { &[""] };
                    for (index, axis) in axes.iter().enumerate() {
                        let offset = offset_of!($ours, $field) + 4 * index;
                        claims.push((format!("offsetof({theirs}, {name}{axis})"), offset.to_string()));
                        claims.push((format!("sizeof({theirs}::{name}{axis})"), (size / axes.len()).to_string()));
                    }
                    claims.push((format!("(sizeof({theirs}) >= {})", size_of::<$ours>()), "true".to_owned()));
                }
            )*)*};
        }
        let (kernels, copies) = if version == 12 { (9..=9, 5..=5) } else { (9..=11, 5..=6) };
        claim! {
            CallbackData [""] => callback_site function_params function_return_value context correlation_id;
            ResourceData [""] => context resource_handle resource_descriptor;
            GraphData [""] => node original_node;
            ActivityKernel kernels.clone() => start end device_id stream_id grid block correlation_id name graph_node_id;
            ActivityMemcpy copies.clone() => copy_kind src_kind dst_kind flags bytes start end device_id stream_id correlation_id graph_node_id;
            ActivityMemset [4] => bytes start end device_id stream_id correlation_id graph_node_id;
            ActivityMemcpyPtoP [4] => bytes start end device_id stream_id correlation_id graph_node_id;
        }
        let nested = [
            ("CUpti_StateData, notification.result", offset_of!(StateData, result)),
            ("CUpti_StateData, notification.message", offset_of!(StateData, message)),
            ("CUmemAllocationProp, location.type", offset_of!(AllocationProperties, location_type)),
        ];
        claims.extend(nested.map(|(member, at)| (format!("offsetof({member})"), at.to_string())));
        assert_eq!(fields + nested.len(), SOURCE.matches("\n    pub ").count());
        check(version, &claims);
    }
}
