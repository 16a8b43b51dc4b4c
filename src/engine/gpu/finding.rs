//! Which of the machine's adapters to use.

use wgpu::{Adapter, AdapterInfo, DeviceType};

use crate::base::{Error, Kind, Result};

/// Holds an adapter's number, or a part of its name. It is no option, since it belongs to the
/// machine: shards of one study may each have their own.
const NAMING_VARIABLE: &str = "BNKIT_GPU";

/// The named adapter, or else the fastest.
pub fn find_adapter() -> Result<Adapter> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    if adapters.is_empty() {
        let remedy = "Install its Vulkan, Metal or DirectX 12 driver, or use device=cpu.";
        return Err(Error::new(Kind::Device, format!("No GPU was found. {remedy}")));
    }
    adapters.sort_by_key(|adapter| rank(adapter.get_info().device_type));
    let known: Vec<String> = adapters.iter().map(|own| describe(&own.get_info())).collect();
    let position = match std::env::var(NAMING_VARIABLE) {
        Ok(name) if !name.is_empty() => position_of(&name, &known)?,
        _ => 0,
    };
    Ok(adapters.swap_remove(position))
}

pub fn describe(info: &AdapterInfo) -> String {
    format!("{} ({})", info.name, info.backend)
}

/// The fastest kinds come first.
fn rank(kind: DeviceType) -> usize {
    match kind {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    }
}

/// Numbers count from 0.
fn position_of(name: &str, adapters: &[String]) -> Result<usize> {
    let by_number = name.parse().ok().filter(|&number| number < adapters.len());
    // A lone digit is never meant as a part of a name such as H100.
    let is_meant =
        |adapter: &String| name.len() > 1 && adapter.to_lowercase().contains(&name.to_lowercase());
    by_number.or_else(|| adapters.iter().position(is_meant)).ok_or_else(|| {
        let numbered = adapters.iter().enumerate().map(|(number, own)| format!("{number}: {own}"));
        let list = numbered.collect::<Vec<_>>().join("; ");
        let message = format!(
            "{NAMING_VARIABLE} is '{name}', but no GPU has that number or name. Choose from {list}."
        );
        Error::new(Kind::Device, message)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adapter_is_named_by_its_number_or_a_part_of_its_name() {
        let adapters =
            ["RTX 4090 (vulkan)", "Intel Arc (vulkan)", "Intel Arc (dx12)"].map(String::from);
        for (name, position) in [("1", 1), ("4090", 0), ("intel", 1), ("DX12", 2)] {
            assert_eq!(position_of(name, &adapters).unwrap(), position);
        }
        for name in ["4", "radeon"] {
            let message = position_of(name, &adapters).unwrap_err().message;
            assert!(message.contains("0: RTX 4090 (vulkan); 1: Intel"), "{message}");
        }
    }
}
