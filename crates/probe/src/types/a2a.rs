//! A2A's replies.

use super::Problem::{Missing, Null, OnlyNull, WrongType};
use super::Type::{Any, List, Object, Refined, Tagged, Text, Word};
use super::mcp::{TIME, is_time};
use super::{ANY_OBJECT, ANY_PROBLEM, Document, Field, Parser, TEXTS, Type, alternative, item, optional, required};
use crate::clients::{A2A_1, A2A_JAVASCRIPT as JAVASCRIPT, A2A_PYTHON, A2A_PYTHON_0, A2A_PYTHON_1, Clients};
use crate::rules::{self, Rule};

const PARSERS: &[(Clients, Parser)] = &[(JAVASCRIPT, Parser::ProtobufJs), (A2A_PYTHON_1, Parser::Protobuf)];
const OLD_PARSERS: &[(Clients, Parser)] = &[(JAVASCRIPT, Parser::Handwritten), (A2A_PYTHON, Parser::Pydantic)];

const JSON_RPC: Field = required("jsonrpc", Word(&["2.0"]));
const ERROR: Field = optional("error", ANY_OBJECT).breaks(JAVASCRIPT, &[Null]);

pub(crate) const ENVELOPE: Document = document(
    rules::RPC_ENVELOPE,
    PARSERS,
    Object(&[JSON_RPC.breaks(JAVASCRIPT, ANY_PROBLEM).unread_by(A2A_PYTHON), ERROR]),
);
pub(crate) const OLD_ENVELOPE: Document = document(
    rules::RPC_ENVELOPE,
    OLD_PARSERS,
    Object(&[JSON_RPC.read_by(A2A_PYTHON_0).spares(A2A_PYTHON_0, &[Missing]), ERROR]),
);

/// What 1.0 answers a message with.
pub(crate) const REPLY: Document = document(
    rules::REPLY_SHAPE,
    PARSERS,
    Object(&[alternative("message", MESSAGE).breaks(A2A_1, &[Missing, OnlyNull]), alternative("task", TASK)]),
);
/// A task that was looked up in 1.0.
pub(crate) const BARE_TASK: Document = document(rules::REPLY_SHAPE, PARSERS, TASK);

/// What 0.2 and 0.3 answer over JSON-RPC.
pub(crate) const OLD_MESSAGE_REPLY: Document = document(
    rules::REPLY_SHAPE,
    OLD_PARSERS,
    Type::Joined(&[&[kind(&["message"]).breaks(JAVASCRIPT, ANY_PROBLEM)], OLD_MESSAGE]),
);
pub(crate) const OLD_TASK_REPLY: Document = document(rules::REPLY_SHAPE, OLD_PARSERS, OLD_TASK);

/// 0.1, and HTTP+JSON before 1.0, where every SDK had forms of its own.
pub(crate) const EARLY_MESSAGE: Document = document(
    rules::REPLY_SHAPE,
    &[],
    Object(&[
        required("messageId", Text),
        required("role", Any),
        alternative("content", Any),
        alternative("parts", Any),
    ]),
);
pub(crate) const EARLY_TASK: Document = document(rules::REPLY_SHAPE, &[], Object(&[required("id", Text)]));

const fn document(rule: &'static Rule, parsers: &'static [(Clients, Parser)], root: Type) -> Document {
    Document { root: item(root).reported_as(rule), null_rule: rules::NULL_FIELD, parsers }
}

const METADATA: Field = optional("metadata", ANY_OBJECT);
const TIMESTAMP: Field =
    optional("timestamp", Refined { of: &Text, fits: is_time, form: TIME, checked_by: A2A_PYTHON_1 });
const IN_CONTEXT: &[Field] = &[
    optional("contextId", Text),
    optional("taskId", Text),
    optional("extensions", TEXTS),
    optional("referenceTaskIds", TEXTS),
    METADATA,
];
const ABOUT_ARTIFACT: &[Field] =
    &[required("artifactId", Text), optional("name", Text), optional("description", Text), METADATA];

/// Protobuf also takes the number of a word.
const fn enumerated(name: &'static str, words: &'static [&'static str]) -> Field {
    required(name, Word(words)).spares(A2A_PYTHON_1, &[WrongType])
}

const PARTS: Field = required(
    "parts",
    List(&item(Object(&[
        alternative("text", Text),
        alternative("raw", Text),
        alternative("url", Text),
        alternative("data", Any),
        optional("mediaType", Text),
        optional("filename", Text),
        METADATA,
    ]))),
);
const MESSAGE: Type = Type::Joined(&[
    &[required("messageId", Text), enumerated("role", &["ROLE_AGENT", "ROLE_USER"]), PARTS],
    IN_CONTEXT,
]);
const STATES: &[&str] = &[
    "TASK_STATE_SUBMITTED",
    "TASK_STATE_WORKING",
    "TASK_STATE_INPUT_REQUIRED",
    "TASK_STATE_AUTH_REQUIRED",
    "TASK_STATE_COMPLETED",
    "TASK_STATE_CANCELED",
    "TASK_STATE_FAILED",
    "TASK_STATE_REJECTED",
];
const TASK: Type = Object(&[
    required("id", Text),
    optional("contextId", Text),
    required("status", Object(&[enumerated("state", STATES), optional("message", MESSAGE), TIMESTAMP])),
    optional("artifacts", List(&item(Type::Joined(&[ABOUT_ARTIFACT, &[PARTS]])))),
    optional("history", List(&item(MESSAGE))),
    METADATA,
]);

/// Python's models fill it in where it is missing.
const fn kind(words: &'static [&'static str]) -> Field {
    required("kind", Word(words)).spares(A2A_PYTHON, &[Missing])
}

const OLD_FILE: Type = Object(&[
    alternative("uri", Text).breaks(JAVASCRIPT, &[Missing]),
    alternative("bytes", Text),
    optional("mimeType", Text),
    optional("name", Text),
]);
const OLD_PARTS: Field = required(
    "parts",
    List(&item(Tagged(
        &kind(&["text", "data", "file"]).breaks(JAVASCRIPT, ANY_PROBLEM),
        &[
            ("text", &[required("text", Text), METADATA]),
            ("data", &[required("data", ANY_OBJECT), METADATA]),
            ("file", &[required("file", OLD_FILE), METADATA]),
        ],
    ))),
);
const OLD_MESSAGE: &[Field] = &[
    required("messageId", Text).breaks(JAVASCRIPT, ANY_PROBLEM),
    required("role", Word(&["agent", "user"])).breaks(JAVASCRIPT, ANY_PROBLEM),
    OLD_PARTS,
    optional("contextId", Text),
    optional("taskId", Text),
    METADATA,
];
const OLD_INNER_MESSAGE: Type = Type::Joined(&[&[kind(&["message"])], OLD_MESSAGE]);
const OLD_STATES: &[&str] = &[
    "submitted",
    "working",
    "input-required",
    "auth-required",
    "completed",
    "canceled",
    "failed",
    "rejected",
    "unknown",
];
const OLD_TASK: Type = Object(&[
    kind(&["task"]).breaks(JAVASCRIPT, ANY_PROBLEM),
    required("id", Text),
    required("contextId", Text),
    required(
        "status",
        Object(&[required("state", Word(OLD_STATES)), optional("message", OLD_INNER_MESSAGE), TIMESTAMP]),
    )
    .spares(JAVASCRIPT, &[WrongType]),
    optional("artifacts", List(&item(Type::Joined(&[ABOUT_ARTIFACT, &[OLD_PARTS]])))),
    optional("history", List(&item(OLD_INNER_MESSAGE))),
    METADATA,
]);
