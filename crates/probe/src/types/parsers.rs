//! What each kind of parser in the official clients refuses.

use serde_json::Value;

use super::{Field, Presence, Problem, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parser {
    /// Takes the types to the letter.
    Zod,
    /// Reads `null` as absent, and `"true"` or `"1"` as what they spell.
    Pydantic,
    /// Python's. Every field is optional, and unknown words are dropped.
    Protobuf,
    /// JavaScript's, which converts whatever it is given.
    ProtobufJs,
    /// Code that copies field by field, and trips only where it steps into something.
    Handwritten,
}

impl Parser {
    pub fn refuses(self, field: &Field, problem: Problem, value: &Value) -> bool {
        let is_optional = field.presence == Presence::Optional;
        let is_item = field.presence == Presence::Item;
        match (self, problem) {
            (Self::Zod, _) => true,
            (Self::Pydantic, Problem::Null) => !is_optional,
            (Self::Pydantic, Problem::WrongType) => !spells(field.of, value),
            (Self::Pydantic, _) => true,
            (Self::Protobuf, Problem::Null) => is_item,
            // It walks a string as if its letters were unknown fields.
            (Self::Protobuf, Problem::WrongType) => !(field.of.has_fields() && value.is_string()),
            (Self::Protobuf, Problem::EmptyArray) => !field.of.has_fields(),
            (Self::ProtobufJs, Problem::Null) => is_item && field.of.has_fields(),
            (Self::Handwritten, Problem::WrongType) if matches!(field.of, Type::List(_)) => true,
            (Self::Handwritten, Problem::Missing | Problem::Null | Problem::OnlyNull | Problem::WrongType) => {
                !is_optional && (field.of.has_fields() || matches!(field.of, Type::List(_)))
            }
            _ => false,
        }
    }
}

fn spells(expected: Type, value: &Value) -> bool {
    const FLAGS: [&str; 12] = ["true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "1", "0"];
    match (expected, value) {
        (Type::Flag, Value::String(text)) => FLAGS.contains(&text.to_lowercase().as_str()),
        (Type::Flag, Value::Number(_)) => *value == 0 || *value == 1,
        (Type::Number, Value::String(text)) => text.trim().parse::<f64>().is_ok(),
        (Type::Refined { of, .. }, _) => spells(*of, value),
        _ => false,
    }
}

impl Type {
    fn has_fields(self) -> bool {
        matches!(self, Self::Object(_) | Self::Closed(_) | Self::Tagged(..) | Self::Joined(_))
    }
}
