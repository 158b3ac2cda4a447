//! How public agents relate: by the catalog's word, by the frameworks that they use and the models that they name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use assay_model::{CATALOG_SOURCE, Framework, Relation, Signal, Tracking, Visibility, text};

use crate::Entry;

/// Agents are known by their positions in a roster.
#[derive(Default)]
pub(super) struct Graph<'a> {
    /// The catalog's public agents, by their keys and by the frameworks that they are.
    by_key: HashMap<&'a str, usize>,
    frameworks: Vec<(Framework, usize)>,
    /// It finds the words that stand for those. Each of its patterns is for one of `named`.
    finder: Option<AhoCorasick>,
    named: Vec<usize>,
    /// Those whose mentions are looked for.
    sought: HashSet<usize>,
    /// What each agent relies on, and what relies on it.
    sides: [HashMap<usize, Vec<(usize, Relation)>>; 2],
    /// Of the agents that are on either side.
    publishers: HashMap<usize, String>,
    /// Without any, nobody has had the chance to be mentioned.
    has_listings: bool,
}

/// One owner's many listings count once.
#[derive(PartialEq, Eq, Hash)]
enum Owner<'a> {
    Publisher(&'a str),
    Agent(usize),
}

impl<'a> Graph<'a> {
    /// Every agent must then be added, those of the catalog too.
    pub fn around(catalog: &'a [(usize, Arc<Entry>)]) -> Self {
        let public = catalog.iter().filter(|(_, entry)| entry.agent.profile.visibility == Visibility::Public);
        let tracked: Vec<(usize, &Tracking)> =
            public.filter_map(|(at, entry)| Some((*at, entry.agent.profile.tracking.as_deref()?))).collect();
        let (named, words): (Vec<usize>, Vec<&String>) =
            tracked.iter().flat_map(|(at, tracking)| tracking.mentions.iter().map(|word| (*at, word))).unzip();
        Self {
            by_key: tracked.iter().map(|(at, tracking)| (&*tracking.key, *at)).collect(),
            frameworks: tracked.iter().filter_map(|(at, tracking)| Some((tracking.framework?, *at))).collect(),
            finder: AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(&words)
                .ok()
                .filter(|_| !words.is_empty()),
            named,
            ..Self::default()
        }
    }

    pub fn add(&mut self, at: usize, entry: &Entry) {
        let profile = &entry.agent.profile;
        self.sought.extend(profile.tracking.as_ref().filter(|tracking| !tracking.mentions.is_empty()).map(|_| at));
        if profile.visibility != Visibility::Public {
            return;
        }
        // Collecting lists the admitted tokens by itself, and they are no sample of anything.
        self.has_listings |= profile.sources.iter().any(|source| source != CATALOG_SOURCE && source != "virtuals");
        let links = self.links_from(entry);
        if profile.tracking.is_some() || !links.is_empty() {
            self.publishers.extend(entry.publisher().map(|name| (at, name.to_owned())));
        }
        for (other, relation) in links.into_iter().filter(|(other, _)| *other != at) {
            self.sides[0].entry(at).or_default().push((other, relation));
            self.sides[1].entry(other).or_default().push((at, relation));
        }
    }

    pub fn signals_of(&self, agent: usize) -> impl Iterator<Item = (Signal, f64)> + use<> {
        let deployments = (self.sought.contains(&agent) && self.has_listings).then(|| {
            let mentions = self.neighbours(1, agent).filter(|(_, relation)| *relation == Relation::RunsOn);
            (Signal::Deployments, mentions.map(|(other, _)| self.owner(other)).collect::<HashSet<_>>().len() as f64)
        });
        deployments.into_iter().chain(self.strength(agent).map(|strength| (Signal::EcosystemStrength, strength)))
    }

    fn links_from(&self, entry: &Entry) -> Vec<(usize, Relation)> {
        let profile = &entry.agent.profile;
        let stated = profile.tracking.iter().flat_map(|tracking| &tracking.relations);
        let mut links: Vec<_> =
            stated.filter_map(|(relation, key)| Some((*self.by_key.get(&**key)?, *relation))).collect();
        let used = self.frameworks.iter().filter(|(framework, _)| profile.frameworks.contains(framework));
        links.extend(used.map(|(_, other)| (*other, Relation::BuiltOn)));
        for said in [entry.name()].into_iter().chain(entry.description()) {
            let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(said));
            let whole = found.filter(|found| text::stands_alone(said, found.start(), found.end()));
            links.extend(whole.map(|found| (self.named[found.pattern()], Relation::RunsOn)));
        }
        links
    }

    /// The sum, over those within two links, of the link's weight divided by the distance. Both links must lead the
    /// same way, or every user of a framework would count all of its other users.
    fn strength(&self, agent: usize) -> Option<f64> {
        let mut weights: HashMap<Owner<'_>, f64> = HashMap::new();
        for side in 0..2 {
            for (near, relation) in self.neighbours(side, agent) {
                let far = self.neighbours(side, near).map(|(far, relation)| (far, relation.weight() / 2.0));
                for (other, weight) in far.chain([(near, relation.weight())]).filter(|(other, _)| *other != agent) {
                    let best = weights.entry(self.owner(other)).or_default();
                    *best = best.max(weight);
                }
            }
        }
        // Quarters add up exactly, in any order.
        weights.into_values().reduce(|sum, weight| sum + weight)
    }

    fn neighbours(&self, side: usize, agent: usize) -> impl Iterator<Item = (usize, Relation)> {
        self.sides[side].get(&agent).into_iter().flatten().copied()
    }

    fn owner(&self, agent: usize) -> Owner<'_> {
        self.publishers.get(&agent).map_or(Owner::Agent(agent), |name| Owner::Publisher(name))
    }
}
