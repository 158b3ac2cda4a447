//! Agent Cards.

use serde_json::Value;

use super::Edition::{Never, V0_2, V0_2_5, V0_3};
use super::Problem::{Missing, Null, OnlyNull, WrongType};
use super::Type::{Flag, List, Map, Object, Tagged, Text, Word};
use super::{
    ANY_OBJECT, ANY_PROBLEM, Document, Field, Parser, TEXTS, Type, alternative, item, non_empty, optional, required,
};
use crate::clients::{A2A_JAVASCRIPT as JAVASCRIPT, A2A_PYTHON_0, A2A_PYTHON_1};
use crate::rules;

/// From 0.1 to 0.3.
pub(crate) const BEFORE_1: Document = Document {
    root: item(Object(&[
        required("name", Text),
        required("version", Text),
        required("description", Text).required_since(V0_2),
        required("defaultInputModes", TEXTS).required_since(V0_2),
        required("defaultOutputModes", TEXTS).required_since(V0_2),
        required(
            "capabilities",
            Object(&[
                optional("streaming", Flag),
                optional("pushNotifications", Flag),
                optional("stateTransitionHistory", Flag).read_by(A2A_PYTHON_0),
                optional("extensions", List(&OLD_EXTENSION)).since(V0_2_5),
            ]),
        ),
        required("skills", List(&OLD_SKILL)).breaks(A2A_PYTHON_1, &[Null]),
        optional("documentationUrl", Text),
        optional("provider", Object(&[required("organization", Text), required("url", Text).required_since(V0_2)])),
        optional("iconUrl", Text).since(V0_2_5),
        optional("protocolVersion", Text).since(V0_2_5).breaks(A2A_PYTHON_1, &[Null]).breaks(JAVASCRIPT, &[WrongType]),
        optional("supportsAuthenticatedExtendedCard", Flag).since(V0_2_5).read_by(A2A_PYTHON_0),
        SIGNATURES.since(V0_3),
        required("url", Text).reported_as(rules::INTERFACE_FIELD),
        optional("preferredTransport", Text)
            .since(V0_2_5)
            .reported_as(rules::INTERFACE_FIELD)
            .breaks(JAVASCRIPT, &[WrongType]),
        optional("additionalInterfaces", List(&OLD_INTERFACE)).since(V0_2_5).reported_as(rules::INTERFACE_FIELD),
        optional("securitySchemes", Map(&item(OLD_SCHEME).breaks(A2A_PYTHON_1, &[WrongType])))
            .since(V0_2)
            .reported_as(rules::SECURITY_SCHEME)
            .breaks(JAVASCRIPT, &[WrongType]),
        optional("security", List(&item(Map(&item(TEXTS).spares(A2A_PYTHON_1, &[Null]))).breaks(JAVASCRIPT, &[Null])))
            .since(V0_2)
            .reported_as(rules::SECURITY_SCHEME),
    ]))
    .reported_as(rules::CARD_FIELD),
    null_rule: rules::CARD_NULL,
    parsers: &[(JAVASCRIPT, Parser::Handwritten), (A2A_PYTHON_0, Parser::Pydantic), (A2A_PYTHON_1, Parser::Protobuf)],
};

/// What 0.1 had in place of security schemes, and no client reads any more.
pub(crate) const AUTHENTICATION: Document = Document {
    root: item(Object(&[optional(
        "authentication",
        Object(&[required("schemes", TEXTS), optional("credentials", Text)]),
    )]))
    .reported_as(rules::SECURITY_SCHEME),
    null_rule: rules::CARD_NULL,
    parsers: &[],
};

pub(crate) const V1: Document = Document {
    root: item(Object(&[
        required("name", Text),
        required("version", Text),
        required("description", Text),
        non_empty("defaultInputModes", TEXTS),
        non_empty("defaultOutputModes", TEXTS),
        required(
            "capabilities",
            Object(&[
                optional("streaming", Flag),
                optional("pushNotifications", Flag),
                optional("extendedAgentCard", Flag),
                optional("extensions", List(&item(Type::Joined(&[&[optional("uri", Text)], EXTENSION])))),
            ]),
        ),
        non_empty("skills", List(&SKILL)).breaks(A2A_PYTHON_1, &[Null]),
        optional("documentationUrl", Text),
        optional("provider", Object(&[required("organization", Text), required("url", Text)])),
        optional("iconUrl", Text),
        SIGNATURES,
        non_empty("supportedInterfaces", List(&INTERFACE)).reported_as(rules::INTERFACE_FIELD),
        optional("securitySchemes", Map(&item(SCHEME).breaks(A2A_PYTHON_1, &[WrongType]).spares(JAVASCRIPT, &[Null])))
            .reported_as(rules::SECURITY_SCHEME),
        optional("securityRequirements", List(&item(REQUIREMENT))).reported_as(rules::SECURITY_SCHEME),
    ]))
    .reported_as(rules::CARD_FIELD),
    null_rule: rules::CARD_NULL,
    parsers: &[(JAVASCRIPT, Parser::ProtobufJs), (A2A_PYTHON_1, Parser::Protobuf)],
};

const SIGNATURES: Field = optional(
    "signatures",
    List(&item(Object(&[required("protected", Text), required("signature", Text), optional("header", ANY_OBJECT)]))),
);

const EXTENSION: &[Field] =
    &[optional("description", Text), optional("required", Flag), optional("params", ANY_OBJECT)];
const OLD_EXTENSION: Field =
    item(Type::Joined(&[&[required("uri", Text)], EXTENSION])).spares(JAVASCRIPT, &[WrongType]);

const ABOUT_SKILL: &[Field] =
    &[optional("examples", TEXTS), optional("inputModes", TEXTS), optional("outputModes", TEXTS)];
const SKILL: Field = skill(Type::Joined(&[
    &[required("id", Text), required("name", Text), required("description", Text), non_empty("tags", TEXTS)],
    ABOUT_SKILL,
]));
const OLD_SKILL: Field = skill(Type::Joined(&[
    &[
        required("id", Text),
        required("name", Text),
        required("description", Text).required_since(V0_2),
        required("tags", TEXTS).required_since(V0_2),
    ],
    ABOUT_SKILL,
]));

const fn skill(of: Type) -> Field {
    item(of).reported_as(rules::SKILL_FIELD).breaks(A2A_PYTHON_1, &[WrongType])
}

const VERSION: Type = Type::Refined { of: &Text, fits: is_filled, form: "a version", checked_by: JAVASCRIPT };
const INTERFACE: Field = item(Object(&[
    required("url", Text),
    required("protocolBinding", Text),
    required("protocolVersion", VERSION).breaks(JAVASCRIPT, &[Missing, Null]),
    optional("tenant", Text),
]));
const OLD_INTERFACE: Field =
    item(Object(&[required("url", Text), required("transport", Text).breaks(JAVASCRIPT, ANY_PROBLEM)]))
        .breaks(A2A_PYTHON_1, &[WrongType]);

const DESCRIPTION: Field = optional("description", Text);
const KEY_PLACE: Type = Word(&["header", "query", "cookie"]);
const HTTP_SCHEME: &[Field] = &[required("scheme", Text), optional("bearerFormat", Text), DESCRIPTION];
const OPEN_ID_SCHEME: &[Field] = &[required("openIdConnectUrl", Text), DESCRIPTION];
const AUTHORIZATION_URL: Field = required("authorizationUrl", Text);
const TOKEN_URL: Field = required("tokenUrl", Text);
const OLD_SCOPES: Field = required("scopes", Map(&item(Text)));
/// Protobuf leaves an empty map out.
const SCOPES: Field = optional("scopes", Map(&item(Text)));

const OLD_SCHEME: Type = Tagged(
    &required("type", Word(&["apiKey", "http", "oauth2", "openIdConnect", "mutualTLS"]))
        .breaks(JAVASCRIPT, ANY_PROBLEM)
        .spares(A2A_PYTHON_0, &[Missing])
        .unread_by(A2A_PYTHON_1),
    &[
        ("apiKey", &[required("name", Text), required("in", KEY_PLACE), DESCRIPTION]),
        ("http", HTTP_SCHEME),
        ("openIdConnect", OPEN_ID_SCHEME),
        ("oauth2", &[required("flows", OLD_FLOWS), optional("oauth2MetadataUrl", Text), DESCRIPTION]),
    ],
);
const OLD_FLOWS: Type = Object(&[
    alternative("authorizationCode", Object(&[AUTHORIZATION_URL, TOKEN_URL, OLD_SCOPES]))
        .required_since(Never)
        .spares(A2A_PYTHON_0, &[Missing, OnlyNull]),
    alternative("clientCredentials", Object(&[TOKEN_URL, OLD_SCOPES])),
    alternative("implicit", Object(&[AUTHORIZATION_URL, OLD_SCOPES])),
    alternative("password", Object(&[TOKEN_URL, OLD_SCOPES])),
]);

const SCHEME: Type = Object(&[
    alternative(
        "apiKeySecurityScheme",
        Object(&[required("name", Text), required("location", KEY_PLACE), DESCRIPTION]),
    ),
    alternative("httpAuthSecurityScheme", Object(HTTP_SCHEME)),
    alternative("oauth2SecurityScheme", Object(&[required("flows", FLOWS), DESCRIPTION])),
    alternative("openIdConnectSecurityScheme", Object(OPEN_ID_SCHEME)),
    alternative("mtlsSecurityScheme", Object(&[DESCRIPTION])),
]);
const FLOWS: Type = Object(&[
    optional("authorizationCode", Object(&[AUTHORIZATION_URL, TOKEN_URL, SCOPES])),
    optional("clientCredentials", Object(&[TOKEN_URL, SCOPES])),
    optional("implicit", Object(&[AUTHORIZATION_URL, SCOPES])),
    optional("password", Object(&[TOKEN_URL, SCOPES])),
]);
const REQUIREMENT: Type =
    Object(&[optional("schemes", Map(&item(Object(&[optional("list", TEXTS)])).spares(JAVASCRIPT, &[Null])))]);

fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}
