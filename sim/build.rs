//! Embeds the scenario library, so that an installed binary needs no checkout.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let manifest = variable("CARGO_MANIFEST_DIR");
    // `scenarios` is a link that `cargo package` follows. Where git cannot make links, it is a plain file.
    let linked = manifest.join("scenarios");
    let library = if linked.is_dir() { linked } else { manifest.join("../scenarios") };
    println!("cargo::rerun-if-changed={}", library.display());

    let mut entries = String::new();
    embed(&library, "", &mut entries)?;
    fs::write(variable("OUT_DIR").join("builtins.rs"), format!("&[\n{entries}]"))?;
    fs::copy(library.join("schema.json"), variable("OUT_DIR").join("schema.json")).map(drop)
}

fn embed(folder: &Path, group: &str, entries: &mut String) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort_by_key(|path| (path.is_dir(), path.file_stem().map(ToOwned::to_owned)));
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            embed(&path, format!("{group}/{name}").trim_start_matches('/'), entries)?;
        } else if path.extension().is_some_and(|extension| extension == "json") && name != "schema" {
            let (group, text) = (if group.is_empty() { "basics" } else { group }, fs::read_to_string(&path)?);
            writeln!(entries, "Builtin {{ name: {name:?}, group: {group:?}, text: {text:?} }},")
                .expect("it is a string");
        }
    }
    Ok(())
}
