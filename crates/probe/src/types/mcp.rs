//! MCP's replies.

use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::Problem::{EmptyArray, Missing, Null};
use super::Type::{Any, Closed, Flag, Joined, List, Map, Number, Object, Refined, Tagged, Text, Word};
use super::{ANY_OBJECT, Document, Field, Parser, TEXTS, Type, alternative, item, optional, required};
use crate::clients::{MCP, PYTHON, PYTHON_1, PYTHON_2, TYPESCRIPT, TYPESCRIPT_1};
use crate::rules::{self, Rule};

/// The results of one era, which is that of `initialize` or that of 2026-07-28.
pub(crate) struct Results {
    pub greeting: Document,
    pub tools: Document,
    pub resources: Document,
    pub prompts: Document,
    pub call: Document,
}

pub(crate) const ENVELOPE: Document = document(
    rules::RPC_ENVELOPE,
    Closed(&[
        required("jsonrpc", Word(&["2.0"])),
        optional("id", Any),
        optional("result", Any),
        optional("error", ANY_OBJECT),
    ]),
);

pub(crate) const WITH_HANDSHAKE: Results = Results {
    greeting: result(Object(&[
        required("protocolVersion", Word(&[DRAFT_REVISION, "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]))
            .reported_as(rules::MCP_REVISION),
        optional(
            "protocolVersion",
            Refined { of: &Text, fits: is_no_draft, form: "2024-11-05 or later", checked_by: PYTHON },
        )
        .reported_as(rules::MCP_REVISION)
        .read_by(PYTHON),
        required("capabilities", CAPABILITIES).reported_as(rules::MCP_CAPABILITIES),
        required("serverInfo", IDENTITY).reported_as(rules::MCP_IDENTITY),
        optional("instructions", Text),
        META,
    ])),
    tools: result(Joined(&[PAGE, &[required("tools", List(&tool(Joined(&[TOOL, OBJECT_SCHEMAS]))))]])),
    resources: result(Joined(&[PAGE, RESOURCES])),
    prompts: result(Joined(&[PAGE, PROMPTS])),
    call: result(Joined(&[CALL, &[optional("structuredContent", ANY_OBJECT)]])),
};

pub(crate) const STATELESS: Results = Results {
    greeting: result(Object(&[
        required("supportedVersions", TEXTS).reported_as(rules::MCP_REVISION),
        required("capabilities", CAPABILITIES).reported_as(rules::MCP_CAPABILITIES),
        optional("instructions", Text),
        RESULT_TYPE.spares(PYTHON_2, &[Missing]),
        TIME_TO_LIVE.spares(PYTHON_2, &[Missing]),
        CACHE_SCOPE.spares(PYTHON_2, &[Missing]),
    ])),
    tools: result(Joined(&[PAGE, CACHED, &[required("tools", List(&tool(Joined(&[TOOL, ANY_SCHEMAS]))))]])),
    resources: result(Joined(&[PAGE, CACHED, RESOURCES])),
    prompts: result(Joined(&[PAGE, CACHED, PROMPTS])),
    call: result(Joined(&[CALL, &[RESULT_TYPE]])),
};

const fn document(rule: &'static Rule, root: Type) -> Document {
    Document {
        root: item(root).reported_as(rule),
        null_rule: rules::NULL_FIELD,
        parsers: &[(TYPESCRIPT, Parser::Zod), (PYTHON, Parser::Pydantic)],
    }
}

const fn result(root: Type) -> Document {
    document(rules::RESULT_SHAPE, root)
}

const fn tool(of: Type) -> Field {
    item(of).reported_as(rules::TOOL_FIELD)
}

/// An object that TypeScript 1.x does not look into.
const fn opaque(field: Field) -> Field {
    field.spares(TYPESCRIPT_1, &[EmptyArray])
}

const DRAFT_REVISION: &str = "2024-10-07";
const META: Field = optional("_meta", ANY_OBJECT);
const PAGE: &[Field] = &[optional("nextCursor", Text), META];
const RESULT_TYPE: Field = required("resultType", Text).reported_as(rules::RESULT_FIELDS);
const TIME_TO_LIVE: Field = required("ttlMs", Number).reported_as(rules::RESULT_FIELDS);
const CACHE_SCOPE: Field = required("cacheScope", Word(&["public", "private"])).reported_as(rules::RESULT_FIELDS);
const CACHED: &[Field] = &[RESULT_TYPE, TIME_TO_LIVE, CACHE_SCOPE];

const LIST_CHANGED: Field = optional("listChanged", Flag);
const CAPABILITIES: Type = Object(&[
    optional("tools", Object(&[LIST_CHANGED])),
    optional("resources", Object(&[LIST_CHANGED, optional("subscribe", Flag)])),
    optional("prompts", Object(&[LIST_CHANGED])),
    opaque(optional("logging", ANY_OBJECT)),
    opaque(optional("completions", ANY_OBJECT)),
    optional("experimental", Map(&opaque(item(ANY_OBJECT)))),
    optional("extensions", Map(&opaque(item(ANY_OBJECT)))).unread_by(PYTHON_1),
    optional(
        "tasks",
        Object(&[
            opaque(optional("list", ANY_OBJECT)),
            opaque(optional("cancel", ANY_OBJECT)),
            optional("requests", Object(&[optional("tools", Object(&[opaque(optional("call", ANY_OBJECT))]))])),
        ]),
    ),
]);

const ICONS: Field = optional(
    "icons",
    List(&item(Object(&[
        required("src", Text),
        optional("mimeType", Text),
        optional("sizes", TEXTS),
        optional("theme", Word(&["light", "dark"])).unread_by(PYTHON_1),
    ]))),
);

const IDENTITY: Type = Object(&[
    required("name", Text),
    required("version", Text),
    optional("title", Text),
    optional("description", Text).unread_by(PYTHON_1),
    optional("websiteUrl", Text),
    ICONS,
]);

const DESCRIBED: &[Field] = &[optional("title", Text), optional("description", Text), ICONS, META];

const TOOL: &[Field] = &[
    required("name", Text).reported_as(rules::TOOL_UNNAMED),
    optional("title", Text),
    optional("description", Text),
    optional(
        "annotations",
        Object(&[
            optional("title", Text),
            optional("readOnlyHint", Flag),
            optional("destructiveHint", Flag),
            optional("idempotentHint", Flag),
            optional("openWorldHint", Flag),
        ]),
    ),
    ICONS,
    META,
];

/// Until 2026-07-28, a tool's output had to be an object too.
const OBJECT_SCHEMAS: &[Field] = &[
    required("inputSchema", OBJECT_SCHEMA).reported_as(rules::TOOL_SCHEMA),
    optional("outputSchema", OBJECT_SCHEMA),
    optional("execution", Object(&[optional("taskSupport", Word(&["forbidden", "optional", "required"]))])),
];
const ANY_SCHEMAS: &[Field] = &[
    required("inputSchema", Object(&[required("type", Word(&["object"]))])).reported_as(rules::TOOL_SCHEMA),
    optional("outputSchema", ANY_OBJECT),
];
const OBJECT_SCHEMA: Type = Object(&[
    required("type", Word(&["object"])).unread_by(PYTHON_1),
    optional("properties", Map(&item(Type::Schema).read_by(TYPESCRIPT_1.and(PYTHON_2)))).unread_by(PYTHON_1),
    optional("required", TEXTS).unread_by(PYTHON_1),
    optional("$schema", Text).read_by(PYTHON_2),
]);

const URI: Type = Refined { of: &Text, fits: is_uri, form: "an absolute URI", checked_by: PYTHON_1 };
const WHOLE: Type = Refined { of: &Number, fits: is_whole, form: "a whole number", checked_by: PYTHON };
const BASE64: Type = Refined { of: &Text, fits: is_base64, form: "base64", checked_by: TYPESCRIPT };
const ANNOTATIONS: Field = optional(
    "annotations",
    Object(&[
        optional("audience", List(&item(Word(&["user", "assistant"])))),
        optional("priority", Refined { of: &Number, fits: is_fraction, form: "from 0 to 1", checked_by: MCP }),
        optional("lastModified", Refined { of: &Text, fits: is_time, form: TIME, checked_by: TYPESCRIPT })
            .unread_by(PYTHON_1),
    ]),
);
pub(super) const TIME: &str = "a time with its offset, such as 2026-01-12T15:00:58Z";

const RESOURCE: &[Field] =
    &[required("uri", URI), required("name", Text), optional("mimeType", Text), optional("size", WHOLE), ANNOTATIONS];
const RESOURCES: &[Field] = &[required("resources", List(&item(Joined(&[RESOURCE, DESCRIBED]))))];

const ARGUMENT: Type = Object(&[
    required("name", Text),
    optional("title", Text).read_by(PYTHON_2),
    optional("description", Text),
    optional("required", Flag),
]);
const PROMPT: &[Field] = &[required("name", Text), optional("arguments", List(&item(ARGUMENT)))];
const PROMPTS: &[Field] = &[required("prompts", List(&item(Joined(&[PROMPT, DESCRIBED]))))];

const MEDIA: &[Field] = &[required("data", BASE64), required("mimeType", Text), ANNOTATIONS, META];
const EMBEDDED: Type =
    Object(&[required("uri", URI), optional("mimeType", Text), alternative("text", Text), alternative("blob", BASE64)]);
const CONTENT: Type = Tagged(
    &required("type", Word(&["text", "image", "audio", "resource_link", "resource"])),
    &[
        ("text", &[required("text", Text), ANNOTATIONS, META]),
        ("image", MEDIA),
        ("audio", MEDIA),
        ("resource_link", RESOURCE),
        ("resource", &[required("resource", EMBEDDED), ANNOTATIONS, META]),
    ],
);
const CALL: &[Field] = &[
    required("content", List(&item(CONTENT))).spares(TYPESCRIPT, &[Missing]),
    optional("isError", Flag).breaks(PYTHON, &[Null]),
    META,
];

fn is_uri(value: &Value) -> bool {
    value.as_str().is_some_and(|text| Url::parse(text).is_ok())
}

fn is_base64(value: &Value) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() || b"+/".contains(&byte);
    value.as_str().is_some_and(|text| text.trim_end().trim_end_matches('=').bytes().all(is_digit))
}

fn is_no_draft(value: &Value) -> bool {
    *value != DRAFT_REVISION
}

fn is_whole(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

fn is_fraction(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| (0.0..=1.0).contains(&number))
}

pub(super) fn is_time(value: &Value) -> bool {
    let has_offset = |text: &str| matches!(text.as_bytes(), [.., b'Z'] | [.., b'+' | b'-', _, _, b':', _, _]);
    value.as_str().is_some_and(|text| text.contains('T') && has_offset(text) && text.parse::<Timestamp>().is_ok())
}
