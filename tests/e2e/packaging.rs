//! What the containers and the action give to the binary. `packaging/lint` checks their form.

use crate::binary::Assay;

#[tokio::test]
async fn the_settings_that_are_packaged_for_containers_are_sound() {
    let mut assay = Assay::new().await;
    assay.variables.extend(["OPERATOR_TOKEN", "LOGIN_KEY"].map(|name| (name, "0123456789abcdef".repeat(2))));
    for file in ["compose/settings", "kubernetes"] {
        assay.json(&format!("config check --config {}/packaging/{file}/assay.toml", env!("CARGO_MANIFEST_DIR"))).await;
    }
}

#[tokio::test]
async fn the_action_passes_each_of_its_inputs_on_and_fails_with_the_check() {
    let mut assay = Assay::new().await;
    let script = format!("{}/packaging/run-action", env!("CARGO_MANIFEST_DIR"));
    let binary = std::mem::replace(&mut assay.program[0], script);
    let inputs = [
        ("PATH", "/usr/bin:/bin"),
        ("INPUT_BINARY", &binary),
        ("INPUT_COMMAND", &format!("'{binary}' demo --stdio")),
        ("INPUT_CLIENTS", "claude, vscode"),
        ("INPUT_STRICT", "true"),
        ("INPUT_ARGUMENTS", "--save-baseline 'the baseline.json'"),
    ];
    assay.variables.extend(inputs.map(|(name, value)| (name, value.to_owned())));
    let passed = assay.run("").await;
    assert_eq!(passed.code, Some(0), "{passed:?}");

    assay.write("checks.toml", "[[check]]\nname = 'absent'\ntool = 'no_such_tool'\n");
    let inputs = [
        ("INPUT_ARGUMENTS", ""),
        ("INPUT_BASELINE", "the baseline.json"),
        ("INPUT_CHECKS", "checks.toml"),
        ("INPUT_JUNIT", "report.xml"),
    ];
    assay.variables.extend(inputs.map(|(name, value)| (name, value.to_owned())));
    let failed = assay.run("").await;
    assert!(failed.code == Some(1) && failed.stdout.contains("No difference."), "{failed:?}");
    let report = std::fs::read_to_string(assay.database.folder.path().join("report.xml")).unwrap();
    assert!(["absent", "<failure", "vscode"].iter().all(|word| report.contains(word)), "{report}");
}
