//! The methodologies, and each with weights that a reader can change.

use askama::Template;
use assay_model::{Period, Status, text};
use assay_probe::rules::CHECKS;
use assay_scoring::{ComponentDescription, Description};
use assay_service::views::{MethodologyView, Reweighed, Reweighing, SignalOrigin};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use strum::VariantArray;

use super::drawing::bars;
use super::{Frame, Visit, format, status_of};
use crate::Problem;
use crate::api::parameters::pairs;
use crate::extract::Name;
use crate::throttle::Allowance;

const ROWS: usize = 25;

#[derive(Template)]
#[template(path = "methodologies.html")]
struct AllPage {
    frame: Frame,
    methodologies: Vec<MethodologyView>,
    interval: Period,
}

#[derive(Template)]
#[template(path = "methodology.html")]
struct OnePage {
    frame: Frame,
    view: MethodologyView,
    /// With the reader's weights.
    own: Description,
    reweighing: Option<Reweighing>,
    refusal: Option<Problem>,
}

pub(super) async fn all(visit: Visit) -> Response {
    let (frame, interval) = (visit.frame("/methodology"), Period(visit.service.settings().probe_interval));
    let page = |methodologies| AllPage { frame, methodologies, interval };
    visit.show(visit.service.describe_methodologies(visit.viewer).await.map(page).map_err(Problem::from))
}

pub(super) async fn one(visit: Visit, Name(name): Name, uri: Uri, allowance: Allowance) -> Response {
    match load(&visit, &name, &uri, allowance).await {
        Ok(page) => (status_of(page.refusal.as_ref()), visit.show(Ok(page))).into_response(),
        Err(problem) => visit.refuse(problem),
    }
}

async fn load(
    visit @ &Visit { ref service, viewer, .. }: &Visit,
    name: &str,
    uri: &Uri,
    allowance: Allowance,
) -> Result<OnePage, Problem> {
    let (view, methodology) = (service.describe_methodology(name, viewer).await?, service.methodologies().named(name)?);
    let given = pairs(uri)
        .filter_map(|(key, value)| Some((key.strip_prefix("w.")?.to_owned(), value.parse().unwrap_or(f64::NAN))));
    let (weights, frame): (Vec<(String, f64)>, _) = (given.collect(), visit.frame("/methodology"));
    let mut page = OnePage { frame, own: view.description.clone(), view, reweighing: None, refusal: None };
    if !weights.is_empty() {
        // In percent, as the form has them. Those that are given come last, and so stand.
        let published = page.own.components.iter().map(|it| (it.name.clone(), page.percent(it)));
        let weights = Vec::from_iter(published.chain(weights));
        match allowance
            .spend(viewer)
            .and_then(|()| methodology.with_weights(&weights).map_err(|flaw| Problem::in_field("w", flaw)))
        {
            Ok(own) => {
                (page.own, page.reweighing) = (own.describe(), Some(service.reweigh(own, name, ROWS, viewer).await?))
            }
            Err(refusal) => page.refusal = Some(refusal),
        }
    }
    Ok(page)
}

impl OnePage {
    fn percent(&self, component: &ComponentDescription) -> f64 {
        component.weight * 100.0 / self.own.components.iter().map(|it| it.weight).sum::<f64>()
    }

    fn share(&self, component: &ComponentDescription) -> String {
        text::trimmed(self.percent(component), 2)
    }

    fn places_gained(&self, agent: &Reweighed) -> Option<i64> {
        Some(agent.base_rank? as i64 - agent.rank? as i64)
    }

    fn as_file(&self) -> String {
        let weights = self.own.components.iter().map(|it| format!("\n{} = {}", it.name, it.weight));
        let family = self.own.name.split('.').next().unwrap_or_default();
        format!("name = \"mine\"\nextends = \"{family}\"\n\n[weights]{}", String::from_iter(weights))
    }
}
