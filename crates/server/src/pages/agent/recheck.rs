//! Re-checking an agent from its page, and saying once what came of it.

use std::time::Duration;

use assay_model::Status;
use assay_service::Error;
use axum::response::{IntoResponse, Redirect, Response};
use serde::{Deserialize, Serialize};

use super::{address, with_refusal};
use crate::Problem;
use crate::extract::Name;
use crate::pages::refusal::wait_in_words;
use crate::pages::{Visit, cookie, format};
use crate::throttle::Costly;

/// A verdict this fresh is as good as a new one, as after a double click.
const A_MOMENT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Outcome {
    Checked { before: Status, after: Status },
    CheckedLately { wait: Duration },
}

pub(in crate::pages) async fn recheck(visit: Visit, allowance: Result<Costly, Problem>, Name(name): Name) -> Response {
    let checking = async {
        allowance?;
        run(&visit, &name).await
    };
    match checking.await {
        Ok((handle, outcome)) => {
            let note = cookie::RECHECKED.set(&serde_json::json!([handle, outcome]).to_string());
            ([note], Redirect::to(&address(&handle))).into_response()
        }
        Err(refusal) => with_refusal(&visit, &name, refusal).await,
    }
}

async fn run(&Visit { ref service, viewer, .. }: &Visit, name: &str) -> Result<(String, Outcome), Problem> {
    let before = service.summary(name, viewer).await?;
    let outcome = match service.recheck(name, viewer).await {
        Ok(after) => Outcome::Checked { before: before.status, after: after.status },
        Err(error @ Error::TooSoon { wait, .. }) => {
            let (probed_at, now) =
                (service.summary(name, viewer).await?.last_probed_at, service.settings().clock.now());
            if probed_at == before.last_probed_at && probed_at.is_none_or(|time| time + A_MOMENT < now) {
                return Err(error.into());
            }
            Outcome::CheckedLately { wait }
        }
        Err(error) => return Err(error.into()),
    };
    Ok((before.handle.0, outcome))
}

impl Outcome {
    pub fn remembered(visit: &Visit, handle: &str) -> Option<Self> {
        let (of, outcome): (String, Self) = serde_json::from_str(&visit.cookies.get(cookie::RECHECKED)?).ok()?;
        (of == handle).then_some(outcome)
    }

    pub fn in_words(&self) -> String {
        match *self {
            Self::Checked { before, after } if before == after => {
                "Checked again just now. Its status has not changed.".to_owned()
            }
            Self::Checked { before, after } => format!(
                "Checked again just now. Its status has changed from “{}” to “{}”. Its uptime and score follow the scheduled probes.",
                format::status(before),
                format::status(after)
            ),
            // The cookie is the visitor's to write.
            Self::CheckedLately { wait } => format!(
                "It was checked a moment ago, and this is the result. It can be checked again in {}.",
                wait_in_words(wait.min(Duration::from_hours(24)))
            ),
        }
    }
}
