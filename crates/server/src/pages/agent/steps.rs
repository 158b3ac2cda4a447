//! How far an agent is known to work. Each step has evidence of its own, and none is passed off as the next.

use assay_model::{CheckRun, ClientVerdict, StartVerdict, Status, text};
use assay_service::views::AgentDetail;

use crate::pages::format;

pub(super) struct Step {
    pub question: &'static str,
    pub answer: Answer,
    pub note: String,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub(super) enum Answer {
    Yes,
    Partly,
    No,
    Untested,
}

impl Answer {
    pub fn tone(&self) -> &'static str {
        match self {
            Self::Yes => "passed",
            Self::Partly => "warning",
            Self::No => "error",
            Self::Untested => "unknown",
        }
    }
}

pub(super) fn of(detail: &AgentDetail) -> [Step; 5] {
    let task = (
        Answer::Untested,
        "that depends on the task; a search for it says how likely each agent is to do it".to_owned(),
    );
    [
        ("Is it listed?", listed(detail)),
        ("Does it start and answer?", answers(detail)),
        ("Can my client use it?", usable(detail)),
        ("Are its results right?", right(detail.check_run.as_ref())),
        ("Does it do my task?", task),
    ]
    .map(|(question, (answer, note))| Step { question, answer, note })
}

fn listed(detail: &AgentDetail) -> (Answer, String) {
    match &detail.ranked.agent {
        agent if agent.retired => (Answer::No, "no source lists it any longer".to_owned()),
        agent => (Answer::Yes, format!("by {}", agent.sources.join(", "))),
    }
}

fn answers(detail: &AgentDetail) -> (Answer, String) {
    let agent = &detail.ranked.agent;
    let (answer, note) =
        match (detail.endpoints.is_empty(), agent.status, agent.start_test.as_ref().map(|test| test.verdict)) {
            (false, Status::Unknown, _) => (Answer::Untested, "its latest probe measured nothing, or it has had none"),
            (false, Status::Offline, _) => (Answer::No, "it did not answer its latest probe"),
            (false, ..) => (Answer::Yes, "it answered its latest probe"),
            (true, _, Some(StartVerdict::Starts)) => (Answer::Yes, "its package started in a sandbox"),
            (true, _, Some(StartVerdict::Fails)) => (Answer::No, "its package did not start in a sandbox"),
            (true, _, None) => {
                (Answer::Untested, "it has no endpoint to probe, and no package of its has been started")
            }
            (true, _, Some(verdict)) => (Answer::Untested, verdict.meaning()),
        };
    (answer, note.to_owned())
}

fn usable(detail: &AgentDetail) -> (Answer, String) {
    let of_package = || Some(detail.package_test.as_ref()?.probe.as_ref()?.status);
    let status = detail.endpoints.first().map(|best| best.status).or_else(of_package).unwrap_or_default();
    let failing = detail.compatibility.clients.iter().filter(|(_, report)| report.verdict == ClientVerdict::Fails);
    let failing = Vec::from_iter(failing.map(|(client, _)| client.title())).join(", ");
    let (answer, note) = match status {
        _ if format::works(status) && !failing.is_empty() => return (Answer::Partly, format!("it fails in {failing}")),
        Status::Operational => (Answer::Yes, "it answers as the official SDKs expect"),
        Status::Degraded => (Answer::Partly, "it answers with errors, which its findings list"),
        Status::Reachable => (Answer::No, "no official SDK can use it"),
        Status::AuthRequired => (Answer::Untested, "what is behind its login could not be seen"),
        Status::PaymentRequired => (Answer::Untested, "Assay never pays, so what is behind its paywall was not seen"),
        Status::Offline | Status::Unknown => (Answer::Untested, "it has to answer first"),
    };
    (answer, note.to_owned())
}

fn right(run: Option<&CheckRun>) -> (Answer, String) {
    let Some(CheckRun { results, ran_at, .. }) = run.filter(|run| run.results.iter().any(|check| !check.skipped))
    else {
        return (Answer::Untested, "no check of its results has been run".to_owned());
    };
    let passed = results.iter().filter(|check| check.passed).count();
    let answer = match passed {
        0 => Answer::No,
        _ if passed < results.len() => Answer::Partly,
        _ => Answer::Yes,
    };
    let all = text::count(results.len() as u64, "check");
    (answer, format!("it passed {passed} of its operator's {all}, {}", format::relative(ran_at)))
}
