//! Settings in JSON, TOML or YAML as one tree, in the order in which they were written.

use assay_model::{TooManyValues, text};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use serde_json::Value;
use serde_saphyr::Spanned;
use toml::de::{DeTable, DeValue};

use super::yaml::Yaml;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Toml,
    Yaml,
}

pub(crate) enum Node {
    Table(Vec<Member>),
    /// Its members have no names.
    List(Vec<Member>),
    Scalar(Value),
}

pub(crate) struct Member {
    pub name: String,
    /// Where it starts in the file.
    pub offset: usize,
    pub node: Node,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ParseError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error(transparent)]
    TooLarge(#[from] TooManyValues),
}

/// A parser's own message may quote what it stumbled on, which may be a key.
#[derive(Debug, thiserror::Error)]
#[error("a mistake at line {line} column {column}{hint}")]
pub(crate) struct SyntaxError {
    line: usize,
    column: usize,
    hint: String,
    pub is_several_documents: bool,
}

impl Format {
    /// By the first line that is not a comment.
    pub fn of(text: &str) -> Self {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        match lines.next().and_then(|line| line.chars().find(|c| "{/[=:".contains(*c))) {
            Some('{' | '/') => Self::Json,
            Some('[' | '=') => Self::Toml,
            _ => Self::Yaml,
        }
    }

    pub fn parse(self, text: &str) -> Result<Node, ParseError> {
        match self {
            Self::Json => TooManyValues::check_json(text.as_bytes())?,
            Self::Toml | Self::Yaml => TooManyValues::check(text.as_bytes(), b",[{.=\n")?,
        }
        Ok(self.parse_small(text)?)
    }

    fn parse_small(self, text: &str) -> Result<Node, SyntaxError> {
        match self {
            Self::Json => match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
                Ok(parsed) => Ok(parsed.value.map_or(Node::Scalar(Value::Null), |root| Node::of_json(&root, text))),
                Err(error) => Err(SyntaxError {
                    is_several_documents: matches!(error.kind(), ParseErrorKind::MultipleRootJsonValues),
                    ..SyntaxError::at(text, error.range().start)
                }),
            },
            Self::Toml => DeTable::parse(text)
                .map(|table| Node::of_toml(&DeValue::Table(table.into_inner())))
                .map_err(|error| SyntaxError::at(text, error.span().unwrap_or_default().start)),
            // Its errors have a line and a column, and no offset in bytes.
            Self::Yaml => serde_saphyr::from_str(text).map(|root| Node::of_yaml(root, text)).map_err(|error| {
                let (line, column) = error.location().map_or((1, 1), |it| (it.line() as usize, it.column() as usize));
                let start = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
                SyntaxError { column, ..SyntaxError::at(text, start) }
            }),
        }
    }
}

impl SyntaxError {
    fn at(text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or_default();
        Self {
            line: text::line_at(text, offset),
            column: before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
            hint: text::lookalike_at(text, offset),
            is_several_documents: false,
        }
    }
}

impl Node {
    pub fn members(&self) -> &[Member] {
        match self {
            Self::Table(members) | Self::List(members) => members,
            Self::Scalar(_) => &[],
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|member| member.name == name).map(|member| &member.node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Scalar(value) = self { value.as_str() } else { None }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Table(members) => members.iter().map(|it| (it.name.as_str(), it.node.to_value())).collect(),
            Self::List(members) => members.iter().map(|it| it.node.to_value()).collect(),
            Self::Scalar(value) => value.clone(),
        }
    }

    pub fn scalars(&self) -> Vec<&Value> {
        match self {
            Self::Scalar(value) => vec![value],
            _ => self.members().iter().flat_map(|member| member.node.scalars()).collect(),
        }
    }

    fn of_json(value: &ast::Value<'_>, text: &str) -> Self {
        let member =
            |name: &str, offset, value| Member { name: name.to_owned(), offset, node: Self::of_json(value, text) };
        match value {
            ast::Value::Object(object) => Self::Table(
                object.properties.iter().map(|it| member(it.name.as_str(), it.start(), &it.value)).collect(),
            ),
            ast::Value::Array(array) => {
                Self::List(array.elements.iter().map(|it| member("", it.start(), it)).collect())
            }
            ast::Value::StringLit(string) => Self::Scalar(string.value.as_ref().into()),
            other => Self::Scalar(other.text(text).parse().unwrap_or_default()),
        }
    }

    /// A number or a flag is kept as it was written, since `1.10` and `off` are arguments like any other.
    fn of_yaml(Spanned { value, defined, .. }: Spanned<Yaml>, text: &str) -> Self {
        let member = |name, at, value| Member { name, offset: offset_of(at), node: Self::of_yaml(value, text) };
        match value {
            Yaml::Table(all) => {
                Self::Table(all.into_iter().map(|(name, it)| member(name.value, name.referenced, it)).collect())
            }
            Yaml::List(all) => Self::List(all.into_iter().map(|it| member(String::new(), it.referenced, it)).collect()),
            Yaml::Text(string) => Self::Scalar(string.into()),
            Yaml::Null => Self::Scalar(Value::Null),
            Yaml::Word => {
                let mut words =
                    text.get(offset_of(defined)..).unwrap_or_default().split([' ', '\t', '\r', '\n', ',', ']', '}']);
                Self::Scalar(words.next().into())
            }
        }
    }

    fn of_toml(value: &DeValue<'_>) -> Self {
        let member = |name: &str, offset, value| Member { name: name.to_owned(), offset, node: Self::of_toml(value) };
        match value {
            DeValue::Table(table) => {
                let mut members = Vec::from_iter(
                    table.iter().map(|(name, it)| member(name.get_ref(), name.span().start, it.get_ref())),
                );
                members.sort_by_key(|member| member.offset);
                Self::Table(members)
            }
            DeValue::Array(items) => {
                Self::List(items.iter().map(|it| member("", it.span().start, it.get_ref())).collect())
            }
            DeValue::String(string) => Self::Scalar(string.as_ref().into()),
            DeValue::Boolean(flag) => Self::Scalar((*flag).into()),
            DeValue::Integer(number) => Self::Scalar(number.to_string().into()),
            DeValue::Float(number) => Self::Scalar(number.to_string().into()),
            DeValue::Datetime(time) => Self::Scalar(time.to_string().into()),
        }
    }
}

fn offset_of(location: serde_saphyr::Location) -> usize {
    location.span().byte_offset().unwrap_or_default() as usize
}
