//! An Agent Card against the rules of its version.

use std::collections::HashSet;

use assay_model::Lenient;
use assay_model::card::A2aVersion::{self, V0_1, V0_2, V0_3, V1_0};
use serde_json::Value;

use super::security;
use super::shape::{Kind, Shape};
use crate::report::Findings;
use crate::rules;

pub(super) fn card(json: &Value, version: A2aVersion, findings: &mut Findings) {
    for check in [rules::CARD_FIELDS, rules::CARD_SKILLS, rules::CARD_INTERFACES] {
        findings.ran(check);
    }
    let card =
        &mut Shape { json, findings, rule: rules::CARD_FIELD, path: String::new(), forbids_empty: version == V1_0 };
    // Late 0.2 added `protocolVersion`, and with it extensions, icons and further interfaces.
    let is_extended = version >= V0_3 || (version == V0_2 && json.get("protocolVersion").is_some());

    card.required(Kind::Text, &["name", "version"]);
    card.fields(version >= V0_2, Kind::Text, &["description"]);
    card.fields(version >= V0_2, Kind::Texts, &["defaultInputModes", "defaultOutputModes"]);
    card.required(Kind::Object, &["capabilities"]);
    card.required(Kind::List, &["skills"]);
    card.optional(Kind::Text, &["documentationUrl"]);
    card.optional(Kind::Object, &["provider"]);
    card.within("provider", rules::CARD_FIELD, |provider| {
        provider.required(Kind::Text, &["organization"]);
        provider.fields(version >= V0_2, Kind::Text, &["url"]);
    });
    card.within("capabilities", rules::CARD_FIELD, |capabilities| {
        let by_version = if version == V1_0 { "extendedAgentCard" } else { "stateTransitionHistory" };
        capabilities.optional(Kind::Flag, &["streaming", "pushNotifications", by_version]);
        if is_extended {
            capabilities.optional(Kind::List, &["extensions"]);
            capabilities.each("extensions", rules::CARD_FIELD, |extension| {
                extension.fields(version < V1_0, Kind::Text, &["uri"]);
                extension.optional(Kind::Text, &["description"]);
                extension.optional(Kind::Flag, &["required"]);
                extension.optional(Kind::Object, &["params"]);
            });
        }
    });
    if is_extended {
        card.optional(Kind::Text, &["iconUrl", "protocolVersion"]);
        card.optional(Kind::Flag, &["supportsAuthenticatedExtendedCard"]);
        check_version(card);
    }
    if version >= V0_3 {
        card.optional(Kind::List, &["signatures"]);
        card.each("signatures", rules::CARD_FIELD, |signature| {
            signature.required(Kind::Text, &["protected", "signature"]);
            signature.optional(Kind::Object, &["header"]);
        });
    }
    skills(card, version);
    card.rule = rules::INTERFACE_FIELD;
    interfaces(card, version, is_extended);
    card.rule = rules::SECURITY_SCHEME;
    security::validate(card, version);
}

fn skills(card: &mut Shape<'_>, version: A2aVersion) {
    let mut ids = HashSet::new();
    card.each("skills", rules::SKILL_FIELD, |skill| {
        skill.required(Kind::Text, &["id", "name"]);
        skill.fields(version > V0_1, Kind::Text, &["description"]);
        skill.fields(version > V0_1, Kind::Texts, &["tags"]);
        skill.optional(Kind::Texts, &["examples", "inputModes", "outputModes"]);
        if let Some(id) = skill.json.string("id").filter(|id| !ids.insert(id.clone())) {
            skill.findings.add(rules::SKILL_DUPLICATE, format!("two skills have the id `{id}`"));
        }
    });
}

fn interfaces(card: &mut Shape<'_>, version: A2aVersion, is_extended: bool) {
    let json = card.json;
    let bindings: Vec<&str> = if version == V1_0 {
        card.required(Kind::List, &["supportedInterfaces"]);
        card.each("supportedInterfaces", rules::INTERFACE_FIELD, |interface| {
            interface.required(Kind::Text, &["url", "protocolBinding", "protocolVersion"]);
            interface.optional(Kind::Text, &["tenant"]);
            check_version(interface);
        });
        json.list("supportedInterfaces").iter().filter_map(|interface| interface.text("protocolBinding")).collect()
    } else {
        card.required(Kind::Text, &["url"]);
        if is_extended {
            card.optional(Kind::Text, &["preferredTransport"]);
            card.optional(Kind::List, &["additionalInterfaces"]);
            card.each("additionalInterfaces", rules::INTERFACE_FIELD, |interface| {
                interface.required(Kind::Text, &["url", "transport"])
            });
        }
        let additional = json.list("additionalInterfaces").iter().filter_map(|interface| interface.text("transport"));
        additional.chain([json.text("preferredTransport").unwrap_or("JSONRPC")]).collect()
    };
    if !bindings.is_empty() && !bindings.iter().any(|binding| matches!(*binding, "JSONRPC" | "HTTP+JSON" | "GRPC")) {
        card.findings.add(rules::BINDING, format!("the card offers only {}", bindings.join(", ")));
    }
}

fn check_version(shape: &mut Shape<'_>) {
    if let Some(claimed) = shape.json.text("protocolVersion").filter(|claimed| A2aVersion::parse(claimed).is_none()) {
        shape
            .findings
            .add(rules::CARD_VERSION, format!("`{}protocolVersion` is `{claimed}`, which A2A never had", shape.path));
    }
}
