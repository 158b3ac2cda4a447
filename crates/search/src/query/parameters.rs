//! Every parameter. REST's, the command line's flags, AXL's keys and MCP's arguments are all made from this table.

use std::fmt::Display;
use std::str::FromStr;

use assay_model::{ClientApp, Framework, Protocol, Status};
use strum::VariantNames;

use super::Question::{self, Board, Export, Route, Search};
use super::Shape::{self, Choice, Flag, Number, Text, Whole};
use super::{Query, Sort};
use crate::Category;

pub struct Parameter {
    pub name: &'static str,
    /// What the originals and their clients call it.
    pub aliases: &'static [&'static str],
    pub help: &'static str,
    pub shape: Shape,
    pub(super) questions: &'static [Question],
    field: fn(&Query) -> &dyn Field,
    field_mut: fn(&mut Query) -> &mut dyn Field,
}

macro_rules! parameter {
    ($name:literal $(| $alias:literal)*, $field:ident, $shape:expr, $questions:expr, $help:literal) => {
        Parameter {
            name: $name,
            aliases: &[$($alias),*],
            help: $help,
            shape: $shape,
            questions: $questions,
            field: |query| &query.$field,
            field_mut: |query| &mut query.$field,
        }
    };
}

const EVERY: &[Question] = &[Search, Board, Route, Export];
const PAGED: &[Question] = &[Search, Board];
const NAME: Shape = Text { longest: 2048 };
const DOLLARS: Shape = Number { least: 0.0, most: 1e9 };
const LONGEST_LIST: usize = 100;

#[rustfmt::skip]
pub(super) static ALL: [Parameter; 33] = [
    parameter!("q" | "task" | "task_description" | "query", text, Text { longest: 4000 }, EVERY,
        "The task, or words to look for in names, descriptions, skills and tools"),
    parameter!("capability", capability, NAME, EVERY,
        "Whole words of a skill's tag, id or name, or of a tool's name; all that are given must match"),
    parameter!("category" | "domain", category, Choice(Category::VARIANTS), EVERY,
        "A topic; all that are given must match"),
    parameter!("framework", framework, Choice(Framework::VARIANTS), EVERY,
        "A framework that it mentions; any of those given"),
    parameter!("protocol", protocol, Choice(Protocol::VARIANTS), EVERY, "The protocol that it speaks"),
    parameter!("status", status, Choice(Status::VARIANTS), EVERY, "Its latest verdict; any of those given"),
    parameter!("source", source, NAME, EVERY, "A source's name, `catalog`, `file` or `operator`; any of those given"),
    parameter!("publisher", publisher, NAME, EVERY, "The domain of its endpoint, or without one its provider"),
    parameter!("retired", retired, Flag, &[Search, Export], "Only agents that no source lists any longer, which are otherwise left out"),
    parameter!("evidence_ready", evidence_ready, Flag, &[Board], "On a board, only agents that have a rank, or only those that lack one"),
    parameter!("trust_min", trust_min, Whole { least: 0, most: 3 }, EVERY,
        "The lowest trust class; an agent with no ledger record is class 0"),
    parameter!("price_min", price_min, DOLLARS, EVERY, "The lowest price of a call, in US dollars"),
    parameter!("price_max", price_max, DOLLARS, EVERY,
        "The highest price of a call, in US dollars; an agent that answers without payment terms costs 0"),
    parameter!("min_score", min_score, Number { least: 0.0, most: 100.0 }, EVERY,
        "The fewest operational points; an agent behind a login or a paywall has at most 45"),
    parameter!("min_uptime", min_uptime, Number { least: 0.0, most: 1.0 }, EVERY,
        "The lowest uptime over 30 days, as 0.99 or as 99%"),
    parameter!("max_latency_ms", max_latency_ms, Number { least: 0.0, most: 1e9 }, EVERY,
        "The highest P95 latency, in milliseconds"),
    parameter!("auth_required", auth_required, Flag, EVERY, "Only agents that ask for credentials, or only those that do not"),
    parameter!("payment_enabled", payment_enabled, Flag, EVERY, "Only agents that ask for payment, or only those that do not"),
    parameter!("starts", starts, Flag, EVERY, "Only agents whose package started in its latest test, or only those whose package did not"),
    parameter!("client", client, Choice(ClientApp::VARIANTS), EVERY,
        "Only MCP servers whose tools were listed, and do not fail in this client; all that are given"),
    parameter!("max_age_s", max_age_s, Whole { least: 1, most: u32::MAX }, EVERY,
        "The oldest that its latest probe may be, in seconds; for a route, two probe intervals unless given"),
    parameter!("exclude", exclude, NAME, EVERY, "Ids, handles, registry names, endpoint URLs or hosts to leave out"),
    parameter!("allow_auth", allow_auth, Flag, &[Route], "In a route, also choose agents that ask for credentials"),
    parameter!("allow_payment", allow_payment, Flag, &[Route], "In a route, also choose agents that ask for payment; a price above 0 implies it"),
    parameter!("allow_local" | "allow_packages", allow_local, Flag, &[Route],
        "In a route, also choose what runs on the caller's machine: packages that are known to start, and the operator's commands"),
    parameter!("min_confidence", min_confidence, Number { least: 0.0, most: 1.0 }, &[Search, Route],
        "The lowest chance that it does the task"),
    parameter!("explain", explain, Flag, &[Search], "In a search with text, also give each agent's best tools, and the factors of its confidence"),
    parameter!("sort", sort, Choice(Sort::VARIANTS), &[Search, Board, Export],
        "The order; `rank` is reputation. Unless given, a board's own; or else relevance with text and operational points without"),
    parameter!("reverse", reverse, Flag, &[Search, Board, Export], "Turn the order round; what is unmeasured still comes last"),
    parameter!("group", group, Flag, PAGED, "Unless false, a publisher with over 10 matches shows its best 3, over 10 copies of a server show one, and the rest come last"),
    parameter!("limit" | "page_size" | "max_results", limit, Whole { least: 1, most: Query::LARGEST_LIMIT as u32 },
        &[Search, Board, Route], "How many agents to return"),
    parameter!("offset", offset, Whole { least: 0, most: u32::MAX }, PAGED, "How many agents to skip"),
    parameter!("page", page, Whole { least: 1, most: u32::MAX }, PAGED, "Which page, from 1, in place of `offset`"),
];

impl Parameter {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Whether it takes several values, repeated or with commas between.
    pub fn is_list(&self) -> bool {
        (self.field)(&Query::default()).is_list()
    }

    pub(super) fn read(&self, query: &mut Query, text: &str) -> Result<(), String> {
        let field = (self.field_mut)(query);
        let is_list = field.is_list();
        let mut values = text.split(|c| is_list && c == ',').map(str::trim).filter(|value| !value.is_empty());
        values.try_for_each(|value| field.accept(&self.shape.admit(value)?))
    }

    pub(super) fn write(&self, query: &Query) -> Option<String> {
        (self.field)(query).text()
    }
}

trait Field {
    fn is_list(&self) -> bool;
    fn accept(&mut self, value: &str) -> Result<(), String>;
    fn text(&self) -> Option<String>;
}

impl<T: FromStr<Err: Display> + Display> Field for Option<T> {
    fn is_list(&self) -> bool {
        false
    }

    fn accept(&mut self, value: &str) -> Result<(), String> {
        match self.replace(parse(value)?) {
            Some(_) => Err("it is given twice".to_owned()),
            None => Ok(()),
        }
    }

    fn text(&self) -> Option<String> {
        self.as_ref().map(T::to_string)
    }
}

impl<T: FromStr<Err: Display> + Display> Field for Vec<T> {
    fn is_list(&self) -> bool {
        true
    }

    fn accept(&mut self, value: &str) -> Result<(), String> {
        if self.len() == LONGEST_LIST {
            return Err(format!("it has more than {LONGEST_LIST} values"));
        }
        parse(value).map(|value| self.push(value))
    }

    fn text(&self) -> Option<String> {
        (!self.is_empty()).then(|| self.iter().map(T::to_string).collect::<Vec<_>>().join(","))
    }
}

fn parse<T: FromStr<Err: Display>>(value: &str) -> Result<T, String> {
    value.parse().map_err(|error: T::Err| error.to_string())
}
