//! Names the shared library, so that programs look for it by name and not by the path it was linked from.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    match system.as_str() {
        "linux" | "android" => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libplate.so"),
        "macos" => println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libplate.dylib"),
        _ => {}
    }
}
