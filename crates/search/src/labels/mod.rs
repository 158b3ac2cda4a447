//! What an agent does and is about, derived from its own words by fixed rules.

mod category;
mod framework;

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::LazyLock;

use assay_model::{Framework, Skill};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use category::Category;

use crate::HashMap;
use crate::document::Document;
use crate::text::{Kind, each_word, slug, unsplit_slug};

/// What a keyword is worth in the name, in the description, and among the capabilities.
const WEIGHTS: [u32; 3] = [3, 2, 1];
const FEWEST_CATEGORY_POINTS: u32 = 2;
const MOST_CATEGORIES: usize = 3;

/// An agent's tags and the names, ids and tags of an endpoint's skills, as slugs. One string, because filters scan it.
/// Those that are shown are on its first line, and their other spellings on the second.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Capabilities(String);

impl Capabilities {
    pub fn of(skills: &[Skill], tags: &[String]) -> Self {
        // A name in camel case is several words, but a tag such as `GitHub` is one.
        let names = skills.iter().flat_map(|skill| std::iter::once(&skill.name).chain(&skill.id));
        let tags = skills.iter().flat_map(|skill| &skill.tags).chain(tags);
        let (mut shown, mut others) = (Vec::with_capacity(skills.len()), Vec::new());
        for (text, is_tag) in names.map(|name| (name, false)).chain(tags.map(|tag| (tag, true))) {
            let (split, unsplit) =
                (slug(text), text.chars().skip(1).any(char::is_uppercase).then(|| unsplit_slug(text)));
            let (first, second) = match unsplit {
                Some(unsplit) if is_tag => (unsplit, Some(split)),
                unsplit => (split, unsplit),
            };
            shown.extend((!first.is_empty()).then_some(first));
            others.extend(second);
        }
        for slugs in [&mut shown, &mut others] {
            slugs.sort_unstable();
            slugs.dedup();
        }
        others.retain(|other| shown.binary_search(other).is_err());
        let room = |slugs: &[String]| slugs.iter().map(|slug| slug.len() + "-- ".len()).sum::<usize>();
        let mut fenced = String::with_capacity(room(&shown) + room(&others) + 1);
        fenced.extend(shown.iter().flat_map(|slug| ["-", slug, "- "]));
        fenced.push('\n');
        fenced.extend(others.iter().flat_map(|slug| ["-", slug, "- "]));
        Self(fenced)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn shown_in(text: &str) -> impl Iterator<Item = &str> {
        first_line(text).split_whitespace().map(|fenced| fenced.trim_matches('-'))
    }

    /// A test of whether one capability has the whole words of `wanted`, in order.
    pub fn having(wanted: &str) -> impl Fn(&str) -> bool + use<> {
        let spellings = BTreeSet::from([slug(wanted), unsplit_slug(wanted)].map(|words| format!("-{words}-")));
        move |capabilities| spellings.iter().any(|words| capabilities.contains(words))
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// A closed list of labels, each given away by certain words.
pub(crate) trait Label: VariantArray + Copy + 'static {
    fn position(self) -> usize;

    /// In the singular. A hyphen joins two words that count only together.
    fn keywords(self) -> &'static str;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Set<T>(u64, PhantomData<T>);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Topics {
    pub categories: Set<Category>,
    pub frameworks: Set<Framework>,
}

/// A word, or the second of two, and the label that it points to.
struct Keyword {
    after: Option<&'static str>,
    /// Categories are numbered first, and frameworks after them.
    label: usize,
}

static KEYWORDS: LazyLock<HashMap<&str, Vec<Keyword>>> = LazyLock::new(|| {
    let lists = Category::VARIANTS.iter().map(|category| category.keywords());
    let lists = lists.chain(Framework::VARIANTS.iter().map(|framework| framework.keywords()));
    let mut keywords: HashMap<_, Vec<_>> = HashMap::default();
    for (label, list) in lists.enumerate() {
        for keyword in list.split_whitespace() {
            let (after, word) = keyword.split_once('-').map_or((None, keyword), |(first, word)| (Some(first), word));
            keywords.entry(word).or_default().push(Keyword { after, label });
        }
    }
    keywords
});

/// Whether a word alone gives away a topic or a framework.
pub(crate) fn is_keyword(word: &str) -> bool {
    KEYWORDS.get(word).is_some_and(|keywords| keywords.iter().any(|keyword| keyword.after.is_none()))
}

impl Topics {
    /// `depended_on` are frameworks that are known without being mentioned.
    pub fn of(document: &Document<'_>, capabilities: &[Capabilities], depended_on: &[Framework]) -> Self {
        let names = [Some(document.name), document.other_name].into_iter().flatten().map(|name| (name, WEIGHTS[0]));
        let texts = names.chain(
            [document.description, document.other_description].into_iter().flatten().map(|text| (text, WEIGHTS[1])),
        );
        let texts = texts.chain(capabilities.iter().map(|capabilities| (first_line(&capabilities.0), WEIGHTS[2])));
        let mut points = [0; Category::VARIANTS.len() + Framework::VARIANTS.len()];
        let (mut counted, mut previous) = (Vec::<&Keyword>::new(), String::new());
        for (text, weight) in texts {
            each_word(text, |word, kind| {
                let known = KEYWORDS.get(word).or_else(|| KEYWORDS.get(word.strip_suffix('s')?));
                for keyword in known.into_iter().flatten() {
                    // Each counts once, where it is worth most, so that repeating it gains nothing.
                    let is_new = counted.iter().all(|earlier| !std::ptr::eq(*earlier, keyword));
                    if is_new && keyword.after.is_none_or(|first| first == previous) {
                        counted.push(keyword);
                        points[keyword.label] += weight;
                    }
                }
                if kind != Kind::Part {
                    word.clone_into(&mut previous);
                }
            });
        }
        let (by_category, by_framework) = points.split_at(Category::VARIANTS.len());
        let mut categories: Vec<_> = Category::VARIANTS.iter().zip(by_category).collect();
        categories.retain(|(_, points)| **points >= FEWEST_CATEGORY_POINTS);
        categories.sort_by_key(|(_, points)| std::cmp::Reverse(**points));
        let frameworks = Framework::VARIANTS.iter().zip(by_framework).filter(|(_, points)| **points > 0);
        Self {
            categories: Set::of(categories.into_iter().take(MOST_CATEGORIES).map(|(category, _)| category)),
            frameworks: Set::of(frameworks.map(|(framework, _)| framework).chain(depended_on)),
        }
    }
}

impl<T: Label> Set<T> {
    pub fn of<'a>(labels: impl IntoIterator<Item = &'a T>) -> Self {
        const { assert!(T::VARIANTS.len() <= 64) };
        Self(labels.into_iter().fold(0, |bits, label| bits | 1 << label.position()), PhantomData)
    }

    pub fn iter(self) -> impl Iterator<Item = T> {
        set_bits(self.0).map(|position| T::VARIANTS[position])
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn has_all(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn has_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub(crate) fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
        .take_while(|bits| *bits != 0)
        .map(|bits| bits.trailing_zeros() as usize)
}

// By hand, since derives would ask the same of `T`.
impl<T> Default for Set<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<T> Copy for Set<T> {}

impl<T> Clone for Set<T> {
    fn clone(&self) -> Self {
        *self
    }
}
