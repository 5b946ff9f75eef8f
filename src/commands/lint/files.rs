//! Finds and reads the files.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::yaml::{Documents, Node};

const LARGEST_MIB: u64 = 256;

/// The path itself or, of a folder, each YAML or JSON file in it by name.
pub fn under(path: &Path) -> Vec<(PathBuf, io::Result<()>)> {
    if path == "-" || !path.is_dir() {
        return vec![(path.into(), Ok(()))];
    }
    let is_manifest = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        ["yaml", "yml", "json"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
            && path.is_file()
    };
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let found = entries
        .filter_entry(|it| it.file_name() != ".git")
        .filter_map(|entry| match entry {
            Ok(entry) => is_manifest(entry.path()).then(|| (entry.into_path(), Ok(()))),
            Err(error) => Some((error.path().unwrap_or(path).into(), Err(error.into()))),
        });
    found.collect()
}

/// `-` is standard input.
pub fn read(path: &Path) -> io::Result<String> {
    let source: Box<dyn Read> = match path == "-" {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path)?),
    };
    let (mut bytes, largest) = (Vec::new(), LARGEST_MIB << 20);
    if source.take(largest + 1).read_to_end(&mut bytes)? as u64 > largest {
        return Err(io::Error::other(format!(
            "it is over the limit of {LARGEST_MIB} MiB"
        )));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// For each folder, the files that its kustomization names as patches.
#[derive(Default)]
pub struct KustomizePatches(HashMap<PathBuf, HashSet<PathBuf>>);

impl KustomizePatches {
    /// Such a file looks like a manifest, but has only the fields that it changes.
    pub fn has(&mut self, file: &Path) -> bool {
        let file = file.canonicalize().unwrap_or_default();
        file.ancestors().skip(1).any(|folder| {
            let patches = self
                .0
                .entry(folder.into())
                .or_insert_with(|| patches_of(folder));
            patches.contains(&file)
        })
    }
}

fn patches_of(folder: &Path) -> HashSet<PathBuf> {
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    let text = names
        .iter()
        .find_map(|name| read(&folder.join(name)).ok())
        .unwrap_or_default();
    let Some(Ok(kustomization)) = Documents::of(&text).next() else {
        return HashSet::new();
    };
    let lists = ["patches", "patchesStrategicMerge"].map(|name| kustomization.get(name));
    let patches = lists.into_iter().flatten().flat_map(Node::items);
    let paths = patches.filter_map(|patch| patch.get("path").unwrap_or(patch).text());
    paths
        .filter_map(|path| folder.join(path).canonicalize().ok())
        .collect()
}
