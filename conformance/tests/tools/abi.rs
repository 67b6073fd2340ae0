//! Every NVTX struct, constant, slot and signature in the runtime, against NVIDIA's definitions.

#[path = "../../../outputs/nvtx/src/abi.rs"]
#[allow(dead_code)]
mod ours;

use crate::stand_in::NVTX_INCLUDE;
use gpu_range_conformance::{compiler, run};
use nvtx_sys::ffi;
use ours::*;
use std::{
    ffi::{c_char, c_int},
    mem::offset_of,
};

const SOURCE: &str = include_str!("../../../outputs/nvtx/src/abi.rs");

fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

fn camel_case(name: &str) -> String {
    let mut words = name.trim_start_matches("r#").split('_');
    let first = words.next().unwrap().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// C expressions that must hold.
#[derive(Default)]
struct Claims(Vec<String>);

impl Claims {
    fn equal(&mut self, expression: impl AsRef<str>, value: impl ToString) {
        self.0.push(format!("({}) == {}", expression.as_ref(), value.to_string()));
    }

    fn check(self) {
        let headers = ["Cuda", "Counters", "SemanticsTime"]
            .map(|name| format!("#include <nvtx3/nvToolsExt{name}.h>\n"));
        let checks =
            self.0.iter().map(|claim| format!("if (!({claim})) failed = puts({claim:?});\n"));
        let program = format!(
            "#include <stdio.h>\n#include <type_traits>\n{}{SHAPE}int main() {{ int failed = 0;\n{}return failed != 0; }}",
            headers.concat(),
            checks.collect::<String>()
        );
        let folder = tempfile::tempdir().unwrap();
        let (source, binary) = (folder.path().join("claims.cpp"), folder.path().join("claims"));
        std::fs::write(&source, program).unwrap();
        run(compiler(&source, &binary).args([&NVTX_INCLUDE, "-std=c++17", "-w", "-ldl"]));
        run(&mut std::process::Command::new(binary));
    }
}

/// A signature as a number: a digit for each type's size, or 9 for a float.
const SHAPE: &str = "
template <class T> constexpr long digit() { if constexpr (std::is_void_v<T>) return 0; else return std::is_floating_point_v<T> ? 9 : sizeof(T); }
template <class R, class... A> constexpr long shape(R (*)(A...)) { long n = 10 + digit<R>(); ((n = n * 10 + digit<A>()), ...); return n; }
";

fn digit<T>() -> String {
    if std::any::type_name::<T>() == "f64" { 9 } else { size_of::<T>() }.to_string()
}

#[test]
fn constants_match_the_headers() {
    let mut claims = Claims::default();
    for line in SOURCE.lines().filter_map(|line| line.strip_prefix("pub const ")) {
        let (name, value) = (line.split_once(':').unwrap().0, line.split_once("= ").unwrap().1);
        let value = value.trim_end_matches(';').replace("_u32 as i32", "").replace('_', "");
        claims.equal(format!("NVTX_{name}"), format!("(decltype(NVTX_{name}))({value})"));
    }
    assert!(claims.0.len() > 60);
    // `char8_t`, entry 25, exists only in newer C++.
    for (index, info) in TYPE_INFO.iter().enumerate().filter(|(index, _)| *index != 25) {
        let entry = format!("NVTX_EXT_PAYLOAD_VERSIONED_ID(nvtxExtPayloadTypeInfo)[{index}]");
        claims.equal(format!("{entry}.size * 100 + {entry}.align"), info.size * 100 + info.align);
    }
    claims.check();
}

#[test]
fn slots_and_signatures_match_the_headers() {
    let mut claims = Claims::default();
    macro_rules! claim {
        ($($module:ident $slot:literal $name:ident $c_name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
            let (module, name) = (stringify!($module), stringify!($c_name));
            let is_extension = ["PAYLOAD", "COUNTERS"].contains(&module);
            claims.equal(if is_extension { format!("NVTX3EXT_CBID_nvtx{name}") } else { format!("NVTX_CBID_{module}_{name}") }, $slot);
            let shape = ["1".to_owned(), digit::<($($result,)?)>() $(, digit::<$type>())*].concat();
            claims.equal(format!("shape(nvtx{name})"), shape);
        )*};
    }
    ours::functions!(claim);
    claims.check();
}

#[test]
fn structs_match_the_headers() {
    let (mut claims, mut structs, mut fields) = (Claims::default(), 0, 0);
    macro_rules! claim {
        ($($ours:ident { $($field:ident)* })*) => {$(
            let name = stringify!($ours);
            let is_export = name.starts_with("Export");
            let theirs = if is_export { format!("Nvtx{name}") } else { format!("nvtx{name}_t") };
            claims.equal(format!("sizeof({theirs}) * 100 + alignof({theirs})"), size_of::<$ours>() * 100 + align_of::<$ours>());
            structs += 1;
            $(
                let field = match camel_case(stringify!($field)) {
                    field if is_export && field == "structSize" => "struct_size".to_owned(),
                    field if is_export && field.len() > 10 => field[..1].to_uppercase() + &field[1..],
                    field => field,
                };
                claims.equal(format!("offsetof({theirs}, {field})"), offset_of!($ours, $field));
                claims.equal(format!("sizeof({theirs}::{field})"), size_of_field(|value: &$ours| &value.$field));
                fields += 1;
            )*
        )*};
    }
    claim! {
        ExportTableCallbacks { struct_size get_module_function_table }
        ExportTableVersionInfo { struct_size version reserved0 set_injection_nvtx_version }
        EventAttributes { version size category color_type color payload_type reserved0 payload message_type message }
        ExtModuleSegment { segment_id slot_count function_slots }
        ExtModuleInfo { nvtx_ver struct_size module_id compat_id segments_count segments get_export_function ext_info }
        PayloadEntryTypeInfo { size align }
        PayloadData { schema_id size payload }
        SemanticsHeader { struct_size semantic_id version next }
        SemanticsTime { header time_domain_id }
        PayloadSchemaEntry { flags r#type name description array_or_union_detail offset semantics reserved }
        PayloadSchemaAttr { field_mask name r#type flags entries num_entries payload_static_size pack_align schema_id extension }
        PayloadEnum { name value is_flag }
        PayloadEnumAttr { field_mask name entries num_entries size_of_enum schema_id extension }
        EventBatch { event_schema_id size events scope flags flex_data flex_data_size flex_data_offset }
        CounterAttr { struct_size schema_id name description scope_id semantics counter_id }
    }
    assert_eq!(
        (structs, fields),
        (SOURCE.matches("\npub struct").count(), SOURCE.matches("\n    pub ").count())
    );
    claims.check();
}

#[test]
fn the_core_matches_nvtx_sys() {
    macro_rules! same_offsets {
        ($ours:ident $theirs:ident: $($field:ident $their_field:ident),*) => {
            assert_eq!(size_of::<$ours>(), size_of::<ffi::$theirs>());
            $(assert_eq!(offset_of!($ours, $field), offset_of!(ffi::$theirs, $their_field));)*
        };
    }
    same_offsets!(EventAttributes nvtxEventAttributes_t: version version, size size, category category,
        color_type colorType, color color, payload_type payloadType, reserved0 reserved0, payload payload,
        message_type messageType, message message);
    same_offsets!(ExportTableCallbacks NvtxExportTableCallbacks: struct_size struct_size,
        get_module_function_table GetModuleFunctionTable);
    same_offsets!(ExportTableVersionInfo NvtxExportTableVersionInfo: struct_size struct_size, version version,
        reserved0 reserved0, set_injection_nvtx_version SetInjectionNvtxVersion);

    use ffi::{NvtxCallbackIdCore::*, NvtxCallbackIdCore2::*, NvtxCallbackIdCuda::*};
    let theirs = [
        NVTX_CBID_CORE_NameOsThreadA as u32,
        NVTX_CBID_CUDA_NameCuDeviceA as u32,
        NVTX_CBID_CUDA_NameCuStreamA as u32,
        NVTX_CBID_CORE2_DomainMarkEx as u32,
        NVTX_CBID_CORE2_DomainRangeStartEx as u32,
        NVTX_CBID_CORE2_DomainRangeEnd as u32,
        NVTX_CBID_CORE2_DomainRangePushEx as u32,
        NVTX_CBID_CORE2_DomainRangePop as u32,
        NVTX_CBID_CORE2_DomainNameCategoryA as u32,
        NVTX_CBID_CORE2_DomainRegisterStringA as u32,
        NVTX_CBID_CORE2_DomainCreateA as u32,
    ];
    macro_rules! slots {
        ($($module:ident $slot:literal $name:ident $c_name:ident $arguments:tt $(-> $result:ty)?;)*) => { [$($slot),*] };
    }
    assert_eq!(ours::functions!(slots)[..theirs.len()], theirs);
    assert_eq!(i32::from(VERSION), ffi::NVTX_VERSION);
}
