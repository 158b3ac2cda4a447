//! The query type as flags, made from its table of parameters.

use std::marker::PhantomData;

use assay_search::{Parameter, Query, Question, Shape};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::failure::Failure;

const TEXT: &str = "q";

/// Names and values as they were typed. `Q` says which question they are for.
pub struct QueryFlags<Q>(Vec<(&'static str, String)>, PhantomData<Q>);

pub trait Asks {
    const QUESTION: Question;
}

macro_rules! questions {
    ($($name:ident),*) => {$(
        pub struct $name;

        impl Asks for $name {
            const QUESTION: Question = Question::$name;
        }
    )*};
}

questions!(Search, Board, Route, Export);

impl<Q: Asks> QueryFlags<Q> {
    pub fn query(self) -> Result<Query, Failure> {
        Query::read(Q::QUESTION, self.0).map_err(|error| {
            let (name, flag) = (format!("`{}`", error.parameter), format!("--{}", error.parameter.replace('_', "-")));
            Failure::usage(error.message.replacen(&name, if error.parameter == TEXT { "TEXT" } else { &flag }, 1))
        })
    }
}

impl<Q: Asks> Args for QueryFlags<Q> {
    fn augment_args(command: Command) -> Command {
        command.args(Q::QUESTION.parameters().map(|parameter| match (parameter.name, Q::QUESTION) {
            // A board's name stands where the text would.
            (TEXT, Question::Board) => flag(parameter).long("query"),
            (TEXT, _) => Arg::new(TEXT).value_name("TEXT").num_args(1..).help(parameter.help),
            _ => flag(parameter),
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<Q: Asks> FromArgMatches for QueryFlags<Q> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (mut given, mut text) = (Vec::new(), Vec::new());
        for parameter in Q::QUESTION.parameters() {
            for (value, place) in matches
                .get_many::<String>(parameter.name)
                .into_iter()
                .flatten()
                .zip(matches.indices_of(parameter.name).into_iter().flatten())
            {
                // In `--allow-auth translate this`, the word after the flag is not its value.
                let is_word =
                    parameter.shape == Shape::Flag && Query::read(Q::QUESTION, [(parameter.name, value)]).is_err();
                if parameter.name == TEXT || (is_word && Q::QUESTION != Question::Board) {
                    text.push((place, value.as_str()));
                    given.extend(is_word.then(|| (parameter.name, true.to_string())));
                } else {
                    given.push((parameter.name, value.clone()));
                }
            }
        }
        text.sort_unstable();
        given.push((TEXT, text.into_iter().map(|(_, word)| word).collect::<Vec<_>>().join(" ")));
        Ok(Self(given, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// `--min-score`, and also `--min_score` as REST spells it.
fn flag(parameter: &Parameter) -> Arg {
    let long = parameter.name.replace('_', "-");
    let mut aliases: Vec<String> =
        parameter.names().flat_map(|name| [name.replace('_', "-"), name.to_owned()]).collect();
    aliases.dedup();
    aliases.retain(|alias| *alias != long && parameter.name != TEXT);
    let flag =
        Arg::new(parameter.name).long(long).aliases(aliases).help(parameter.help).help_heading("Filters and paging");
    let flag = if parameter.is_list() { flag.action(ArgAction::Append) } else { flag };
    match parameter.shape {
        Shape::Text { .. } => flag.value_name("TEXT"),
        Shape::Choice(choices) => {
            flag.value_name("NAME").long_help(format!("{} [{}]", parameter.help, choices.join(", ")))
        }
        Shape::Flag => flag.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Shape::Number { .. } | Shape::Whole { .. } => flag.value_name("N").allow_negative_numbers(true),
    }
}
