//! The catalog: agents that no registry lists, with the names under which their signals are found.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use assay_model::history::DayNumber;
use assay_model::{
    CATALOG_SOURCE, Framework, Handle, Layer, LayerEvidence, Listing, Package, Population, Protocol, Record, Relation,
    Stack, Subject, SubjectKind, Tracking, Workload, repository_key, text,
};
use serde::Deserialize;
use toml::Table;

use crate::records::fields::{line, link, paragraph, tags};
use crate::records::project::package;

/// Each file's name and text.
pub const BUILT_IN_CATALOG: [(&str, &str); 5] = [
    ("developer.toml", include_str!("../catalog/developer.toml")),
    ("model-families.toml", include_str!("../catalog/model-families.toml")),
    ("payments-stack.toml", include_str!("../catalog/payments-stack.toml")),
    ("pulse.toml", include_str!("../catalog/pulse.toml")),
    ("tokenized.toml", include_str!("../catalog/tokenized.toml")),
];

#[derive(Debug, thiserror::Error)]
#[error("the catalog file {file}: {fault}")]
pub struct CatalogError {
    file: String,
    fault: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    enabled: Option<bool>,
    name: Option<String>,
    description: Option<String>,
    homepage: Option<String>,
    protocol: Option<Protocol>,
    tags: Vec<String>,
    boards: Vec<Population>,
    repository: Option<String>,
    packages: Vec<String>,
    hacker_news: Vec<String>,
    framework: Option<Framework>,
    related: BTreeMap<Relation, Vec<String>>,
    huggingface: Vec<String>,
    arena: Vec<String>,
    arxiv: Vec<String>,
    mentions: Vec<String>,
    token: Option<String>,
    socially_visible: Option<bool>,
    agentverse: Option<String>,
    layers: BTreeSet<Layer>,
    evidence: Option<LayerEvidence>,
    as_of: Option<jiff::civil::Date>,
    workloads: Vec<Workload>,
    vscode: Option<String>,
    openvsx: Option<String>,
    jetbrains: Option<u64>,
    docker: Option<String>,
    stackoverflow: Option<String>,
    names: Vec<String>,
    ordinary_names: Vec<String>,
    benchmarks: Rows,
}

/// The names of an agent's rows on each leaderboard.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rows {
    swe_bench: Vec<String>,
    gaia: Vec<String>,
    webarena: Vec<String>,
    humaneval_plus: Vec<String>,
    tau_bench: Vec<String>,
}

/// The listings of some files, given by name and text. An entry in a later file replaces the fields that it gives.
pub fn read_catalog<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Vec<Record>, CatalogError> {
    let mut merged: BTreeMap<String, (&str, Table)> = BTreeMap::new();
    for (file, text) in files {
        let entries: BTreeMap<String, Table> = toml::from_str(text).map_err(|error| {
            let fault = text::syntax_fault(text, error.span().unwrap_or_default().start, error.message());
            CatalogError { file: file.to_owned(), fault }
        })?;
        for (key, fields) in entries {
            let (origin, entry) = merged.entry(key).or_default();
            *origin = file;
            entry.extend(fields);
        }
    }
    let (mut records, mut identities) = (Vec::new(), HashSet::new());
    for (key, (file, fields)) in &merged {
        let fault = |fault: String| CatalogError {
            file: file.to_string(),
            fault: format!("[{}]: {fault}", text::excerpt(key, 80)),
        };
        let entry: Entry = fields.clone().try_into().map_err(|error| fault(text::excerpt(&error.to_string(), 400)))?;
        if let Some(other) = entry.related.values().flatten().find(|other| !merged.contains_key(*other)) {
            return Err(fault(text::unknown("entry", other, merged.keys().map(String::as_str))));
        }
        if entry.enabled == Some(false) && entry.name.is_none() {
            return Err(fault(text::unknown(
                "entry",
                key,
                merged.keys().map(String::as_str).filter(|other| other != key),
            )));
        } else if entry.enabled != Some(false) {
            let mut listing = entry.into_listing(key).map_err(fault)?;
            // Two entries may share a repository, and are still two.
            listing.same_as.take_if(|identity| !identities.insert(identity.clone()));
            records.push(Record { listing, raw: serde_json::to_string(fields).unwrap_or_default() });
        }
    }
    Ok(records)
}

impl Entry {
    fn into_listing(self, key: &str) -> Result<Listing, String> {
        if Handle::from_text(key).is_none_or(|handle| handle.as_str() != key) {
            return Err("its key must be small letters, digits and hyphens".to_owned());
        }
        let name = self.name.as_deref().map(line).ok_or("it has no `name`")?;
        let repository = self.repository.as_deref().map(repository_of).transpose()?;
        let token = self.token.as_deref().map(|token| Subject::new(SubjectKind::Token, token)).transpose();
        let token = token.map_err(|fault| format!("{fault}; write a token as `chain:address`"))?;
        let agentverse =
            self.agentverse.as_deref().map(|address| Subject::new(SubjectKind::Agentverse, address)).transpose()?;
        let mut subjects: Vec<Subject> = token.iter().chain(&agentverse).cloned().collect();
        subjects.extend(self.subjects(key)?);
        let homepage = link(self.homepage.as_deref());
        let stack = match (self.layers.is_empty(), self.evidence) {
            (true, _) => None,
            (false, Some(evidence)) => {
                Some(Stack { layers: self.layers.into_iter().collect(), evidence, url: homepage.clone() })
            }
            (false, None) => return Err("it has `layers` and no `evidence` for them".to_owned()),
        };
        let relations =
            self.related.into_iter().flat_map(|(relation, keys)| keys.into_iter().map(move |key| (relation, key)));
        Ok(Listing {
            source: CATALOG_SOURCE.to_owned(),
            key: key.to_owned(),
            name: Some(name),
            description: self.description.as_deref().map(paragraph),
            homepage,
            protocol: self.protocol,
            tags: tags(self.tags),
            packages: self.packages.iter().map(|name| package_of(name)).collect::<Result<_, _>>()?,
            repository: repository.as_ref().map(|repository| format!("https://{repository}")),
            same_as: token.or(agentverse).or(repository).map(String::from),
            tracking: Some(Box::new(Tracking {
                key: key.to_owned(),
                boards: self.boards.into_iter().chain(self.workloads.first().map(|_| Population::Pulse)).collect(),
                workloads: self.workloads,
                names: self.names,
                ordinary_names: self.ordinary_names,
                subjects,
                mentions: tags(self.mentions),
                framework: self.framework,
                relations: relations.collect(),
                socially_visible: self.socially_visible,
                stack,
            })),
            updated_at: self.as_of.map(|day| DayNumber::on(day).start()),
            ..Listing::default()
        })
    }

    fn subjects(&self, key: &str) -> Result<Vec<Subject>, String> {
        let mut names = self.names.iter().chain(&self.ordinary_names);
        let talk = names.clone().next().map(|_| key.to_owned());
        // They go into searches, as phrases do.
        names.try_for_each(|name| Subject::new(SubjectKind::Phrase, name).map(drop))?;
        let (openvsx, jetbrains) =
            (self.openvsx.as_ref().map(|id| id.replace('/', ".")), self.jetbrains.map(|id| id.to_string()));
        let named: [(SubjectKind, &[String]); 15] = [
            (SubjectKind::ModelAuthor, &self.huggingface),
            (SubjectKind::ArenaModel, &self.arena),
            (SubjectKind::Paper, &self.arxiv),
            (SubjectKind::Phrase, &self.hacker_news),
            (SubjectKind::VsCode, self.vscode.as_slice()),
            (SubjectKind::OpenVsx, openvsx.as_slice()),
            (SubjectKind::JetBrains, jetbrains.as_slice()),
            (SubjectKind::Docker, self.docker.as_slice()),
            (SubjectKind::StackOverflow, self.stackoverflow.as_slice()),
            (SubjectKind::SweBench, &self.benchmarks.swe_bench),
            (SubjectKind::Gaia, &self.benchmarks.gaia),
            (SubjectKind::WebArena, &self.benchmarks.webarena),
            (SubjectKind::HumanEval, &self.benchmarks.humaneval_plus),
            (SubjectKind::TauBench, &self.benchmarks.tau_bench),
            (SubjectKind::Talk, talk.as_slice()),
        ];
        named.into_iter().flat_map(|(kind, names)| names.iter().map(move |name| Subject::new(kind, name))).collect()
    }
}

fn repository_of(written: &str) -> Result<Subject, String> {
    let subject =
        repository_key(written).map_or_else(|| Subject::new(SubjectKind::Repository, written), |key| key.parse());
    subject.map_err(|_| format!("`{}` is not a repository on GitHub, such as `owner/name`", text::excerpt(written, 80)))
}

fn package_of(written: &str) -> Result<Package, String> {
    match written.parse::<Subject>() {
        Ok(subject) if subject.kind == SubjectKind::Npm => Ok(package("npm", subject.name())),
        Ok(subject) if subject.kind == SubjectKind::Pypi => Ok(package("pypi", subject.name())),
        _ => Err(format!("`{}` is not a package, such as `npm:name` or `pypi:name`", text::excerpt(written, 80))),
    }
}
