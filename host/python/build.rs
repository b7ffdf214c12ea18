//! Gives the linker what a Python extension needs.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
