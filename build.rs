fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // A host such as MATLAB may close the library while its thread-local destructors are
        // registered.
        Ok("linux") => println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,-soname,libbnkit.so"),
        Ok("macos") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libbnkit.dylib")
        }
        _ => {}
    }
}
