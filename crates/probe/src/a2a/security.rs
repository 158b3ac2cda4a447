//! A card's security schemes. They only describe: whether an agent is gated is decided by its replies.

use assay_model::Lenient;
use assay_model::card::A2aVersion::{self, V0_1, V0_3, V1_0};
use serde_json::Value;

use super::shape::{Kind, Shape};
use crate::rules::{self, SECURITY_SCHEME};

/// Each kind of scheme: its tag before 1.0, and its wrapper from 1.0.
const KINDS: [(&str, &str); 5] = [
    ("apiKey", "apiKeySecurityScheme"),
    ("http", "httpAuthSecurityScheme"),
    ("oauth2", "oauth2SecurityScheme"),
    ("openIdConnect", "openIdConnectSecurityScheme"),
    ("mutualTLS", "mtlsSecurityScheme"),
];

pub(super) fn is_declared(card: &Value) -> bool {
    card["securitySchemes"].as_object().is_some_and(|schemes| !schemes.is_empty())
        || !card["authentication"].list("schemes").is_empty()
}

/// Whether every way in that the card lists needs credentials.
pub(super) fn is_demanded(card: &Value) -> bool {
    let needs_some = |requirement: &Value| {
        requirement.get("schemes").unwrap_or(requirement).as_object().is_some_and(|names| !names.is_empty())
    };
    [card.list("security"), card.list("securityRequirements")]
        .iter()
        .any(|ways| !ways.is_empty() && ways.iter().all(needs_some))
}

pub(super) fn validate(card: &mut Shape<'_>, version: A2aVersion) {
    if is_declared(card.json) {
        card.findings.ran(rules::CARD_SECURITY);
    }
    if version == V0_1 {
        card.optional(Kind::Object, &["authentication"]);
        return card.within("authentication", SECURITY_SCHEME, |authentication| {
            authentication.required(Kind::Texts, &["schemes"]);
            authentication.optional(Kind::Text, &["credentials"]);
        });
    }
    card.optional(Kind::Object, &["securitySchemes"]);
    card.each("securitySchemes", SECURITY_SCHEME, |scheme| {
        if version == V1_0 { wrapped(scheme) } else { tagged(scheme, version) }
    });
    let requirements = if version == V1_0 { "securityRequirements" } else { "security" };
    card.optional(Kind::List, &[requirements]);
    card.each(requirements, SECURITY_SCHEME, |requirement| {
        if version == V1_0 {
            requirement.optional(Kind::Object, &["schemes"]);
        } else {
            let json = requirement.json;
            requirement.required(
                Kind::Texts,
                &json.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect::<Vec<_>>(),
            );
        }
    });
}

fn tagged(scheme: &mut Shape<'_>, version: A2aVersion) {
    match KINDS.iter().find(|(tag, _)| scheme.json["type"] == *tag && (*tag != "mutualTLS" || version >= V0_3)) {
        Some((tag, _)) => details(scheme, tag, "in"),
        None => scheme.defect("type", &format!("is {}, which is no kind of scheme", scheme.json["type"])),
    }
}

fn wrapped(scheme: &mut Shape<'_>) {
    match KINDS.iter().find(|(_, wrapper)| scheme.json[*wrapper].is_object()) {
        Some((tag, wrapper)) => scheme.within(wrapper, SECURITY_SCHEME, |inner| details(inner, tag, "location")),
        None => {
            let seen =
                format!("`{}` has no wrapper such as `httpAuthSecurityScheme`", scheme.path.trim_end_matches('.'));
            scheme.findings.add(SECURITY_SCHEME, seen);
        }
    }
}

fn details(scheme: &mut Shape<'_>, tag: &str, location: &str) {
    scheme.optional(Kind::Text, &["description", "bearerFormat", "oauth2MetadataUrl"]);
    match tag {
        "apiKey" => {
            scheme.required(Kind::Text, &["name", location]);
            if scheme.json.text(location).is_some_and(|place| !matches!(place, "header" | "query" | "cookie")) {
                scheme.defect(location, "should be header, query or cookie");
            }
        }
        "http" => scheme.required(Kind::Text, &["scheme"]),
        "openIdConnect" => scheme.required(Kind::Text, &["openIdConnectUrl"]),
        "oauth2" => {
            scheme.required(Kind::Object, &["flows"]);
            scheme.within("flows", SECURITY_SCHEME, flows);
        }
        _ => {}
    }
}

fn flows(flows: &mut Shape<'_>) {
    let urls: [(&str, &[&str]); 4] = [
        ("authorizationCode", &["authorizationUrl", "tokenUrl"]),
        ("clientCredentials", &["tokenUrl"]),
        ("implicit", &["authorizationUrl"]),
        ("password", &["tokenUrl"]),
    ];
    for (name, required) in urls {
        flows.optional(Kind::Object, &[name]);
        flows.within(name, SECURITY_SCHEME, |flow| {
            flow.required(Kind::Text, required);
            // 1.0 is generated from protobuf, which leaves an empty map out.
            flow.fields(!flow.forbids_empty, Kind::Object, &["scopes"]);
        });
    }
}
