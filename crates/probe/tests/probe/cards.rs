use std::collections::BTreeMap;

use assay_model::Severity;
use assay_model::card::{A2aVersion, Card};
use assay_probe::a2a::card_findings;
use proptest::prelude::*;
use serde_json::{Value, json};

const FIELDS: &[&str] = &[
    "name",
    "url",
    "version",
    "protocolVersion",
    "capabilities",
    "skills",
    "id",
    "tags",
    "supportedInterfaces",
    "protocolBinding",
    "securitySchemes",
    "security",
    "type",
    "flows",
    "provider",
    "signatures",
    "extensions",
    "authentication",
    "schemes",
];

fn card() -> Value {
    json!({
        "name": "Echo", "description": "", "version": "1", "protocolVersion": "0.3.0", "url": "https://a.example/", "capabilities": {},
        "defaultInputModes": [], "defaultOutputModes": [], "skills": [{"id": "a", "name": "A", "description": "", "tags": []}],
    })
}

fn seen(card: &Value) -> Vec<String> {
    card_findings(card).into_iter().map(|finding| format!("{} {}", finding.code, finding.seen)).collect()
}

#[test]
fn every_defect_is_reported_at_once_with_its_path() {
    let mut card = card();
    card.as_object_mut().unwrap().remove("version");
    (card["capabilities"], card["provider"], card["skills"][0]["tags"]) =
        (json!(["streaming"]), Value::Null, json!("a, b"));
    card["securitySchemes"] = json!({"key": {"type": "apiKey", "name": "k", "in": "body"}});
    assert_eq!(
        seen(&card),
        [
            "a2a.card_field `version` is missing",
            "a2a.card_field `capabilities` should be an object, not an array",
            "a2a.skill_field `skills[0].tags` should be an array of strings, not a string",
            "a2a.card_null `provider` is null",
            "a2a.security_scheme `securitySchemes.key.in` should be header, query or cookie",
        ]
    );
}

#[test]
fn a_card_is_held_to_its_own_version() {
    let first = json!({"name": "E", "url": "https://a.example/", "version": "1", "capabilities": {}, "skills": [{"id": "a", "name": "A"}], "authentication": {"schemes": []}});
    assert_eq!((Card::read(&first).version, seen(&first)), (A2aVersion::V0_1, vec![]));

    let mut claims_more = card();
    claims_more["protocolVersion"] = json!("1.0");
    assert_eq!(
        seen(&claims_more),
        [
            "a2a.card_field `defaultInputModes` is empty",
            "a2a.card_field `defaultOutputModes` is empty",
            "a2a.skill_field `skills[0].tags` is empty",
            "a2a.interface_field `supportedInterfaces` is missing",
        ]
    );
}

/// Findings about a card's form, which is all that a schema can see.
fn is_about_form(code: &str) -> bool {
    code.ends_with("_field") || matches!(code, "a2a.card_null" | "a2a.security_scheme")
}

#[test]
#[ignore = "needs the reference data"]
fn reference_cards_are_judged_as_the_official_schemas_judge_them() {
    let validator = |version: &str, root: &str| {
        let path = assay_testkit::reference(&format!("protocols/schemas/a2a-{version}.schema.json"));
        let schema: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        jsonschema::draft7::new(&json!({root: schema[root], "$ref": format!("#/{root}/AgentCard")})).unwrap()
    };
    let [v0_1, v0_2_0, v0_2_6, v0_3] =
        [("0.1.0", "$defs"), ("0.2.0", "definitions"), ("0.2.6", "definitions"), ("0.3.0", "definitions")]
            .map(|(version, root)| validator(version, root));

    let mut verdicts: BTreeMap<&str, usize> = BTreeMap::new();
    for line in crate::json_lines("registries/data/a2a/cards.jsonl") {
        let card = &line["card"];
        let schema = match Card::read(card).version {
            A2aVersion::V0_1 => Some(&v0_1),
            A2aVersion::V0_2 if card["protocolVersion"].is_null() => Some(&v0_2_0),
            A2aVersion::V0_2 => Some(&v0_2_6),
            A2aVersion::V0_3 => Some(&v0_3),
            A2aVersion::V1_0 => None,
        };
        let ours = card_findings(card).iter().all(|finding| !is_about_form(&finding.code));
        let verdict = schema.map_or("no schema", |schema| {
            assert_eq!(ours, schema.is_valid(card), "{}: {:?}", line["path"], seen(card));
            if ours { "valid" } else { "invalid" }
        });
        *verdicts.entry(verdict).or_default() += 1;
    }
    assert_eq!(verdicts, BTreeMap::from([("invalid", 9), ("no schema", 13), ("valid", 116)]));
}

proptest! {
    #![proptest_config(assay_testkit::seeded())]

    #[test]
    fn any_json_is_read_and_none_of_it_passes(json in crate::any_json(FIELDS)) {
        prop_assert!(Card::read(&json).interfaces.iter().all(|interface| !interface.url.is_empty()));
        prop_assert!(card_findings(&json).iter().any(|finding| finding.severity == Severity::Error));
    }

    #[test]
    fn a_required_field_of_another_type_is_named_and_the_rest_still_read(
        field in prop::sample::select(&["description", "version", "capabilities", "skills", "defaultInputModes"][..]),
        value in crate::any_json(FIELDS),
    ) {
        let mut card = card();
        prop_assume!(std::mem::discriminant(&card[field]) != std::mem::discriminant(&value));
        card[field] = value;
        let named = format!("a2a.card_field `{field}`");
        prop_assert!(seen(&card).iter().any(|seen| seen.starts_with(&named)));
        prop_assert_eq!(Card::read(&card).interfaces.len(), 1);
    }
}
