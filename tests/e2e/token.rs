//! Bare `assay token`, at a terminal that util-linux's `script` provides.

use crate::binary::{Assay, Finished};

async fn at_a_terminal(assay: &mut Assay, arguments: &str, answer: &str) -> Finished {
    let script = format!("echo {answer} | script -qec '{} {arguments}' /dev/null", assay.program[0]);
    let binary = std::mem::replace(&mut assay.program, vec!["sh".into(), "-c".into(), script]);
    let finished = assay.run("").await;
    assay.program = binary;
    finished
}

#[tokio::test]
async fn a_person_is_asked_before_the_operators_token_ends_and_a_script_is_not() {
    let mut assay = Assay::new().await;
    let first = at_a_terminal(&mut assay, "token", "n").await;
    assert!(first.code == Some(0) && !first.stdout.contains("[y/N]"), "there is none to end: {first:?}");

    let token = assay.json("token").await["token"].as_str().unwrap().to_owned();
    let (_running, mut site) = assay.serve("serve --no-jobs --set private=true").await;
    site.token = Some(token);
    let declined = at_a_terminal(&mut assay, "token", "n").await;
    assert!(declined.code == Some(2) && declined.stdout.contains("[y/N]"), "{declined:?}");
    assert_eq!(site.as_operator("GET /api/v1/stats", "").await.status, 200);

    let agreed = at_a_terminal(&mut assay, "token", "y").await;
    assert!(agreed.code == Some(0) && agreed.stdout.contains("/sign-in?token="), "{agreed:?}");
    assert_eq!(site.as_operator("GET /api/v1/stats", "").await.status, 401);
    let unasked = at_a_terminal(&mut assay, "token --yes", "n").await;
    assert!(unasked.code == Some(0) && !unasked.stdout.contains("[y/N]"), "{unasked:?}");
}

#[tokio::test]
async fn a_new_token_does_not_claim_to_end_the_one_in_the_settings() {
    let mut assay = Assay::new().await;
    assert_eq!(assay.run("token").await.stderr, "");
    assay.variables.push(("SECRET", "a-token-from-the-settings".to_owned()));
    assert!(
        assay.run("token --set operator_token=env:SECRET").await.stderr.contains("`operator_token` gives still works")
    );
}
