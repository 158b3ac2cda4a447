//! The methodologies, and each with weights that a reader can change.

use askama::Template;
use assay_model::{Period, Status, text};
use assay_probe::rules::CHECKS;
use assay_scoring::{ComponentDescription, Description};
use assay_service::views::{MethodologyView, Reweighed, Reweighing, SignalOrigin};
use axum::http::Uri;
use axum::response::Response;
use strum::VariantArray;

use super::drawing::bars;
use super::{Frame, Visit, format};
use crate::Problem;
use crate::api::parameters::pairs;
use crate::extract::Name;
use crate::throttle::Allowance;

const ROWS: usize = 25;
/// When more are asked for.
const MOST_ROWS: usize = 1000;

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
    /// Of each published component, in its order: as it was typed if it was refused, or else in percent.
    weights: Vec<String>,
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
        Ok(page) => visit.show_with(page.refusal.as_ref(), &page),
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
    let typed = Vec::from_iter(pairs(uri).filter_map(|(key, value)| Some((key.strip_prefix("w.")?.to_owned(), value))));
    let (frame, own) = (visit.frame("/methodology"), view.description.clone());
    let mut page = OnePage { frame, own, view, weights: Vec::new(), reweighing: None, refusal: None };
    if !typed.is_empty() {
        // In percent, as the form has them. Those that are given come last, and so stand.
        let published = page.own.components.iter().map(|it| (it.name.clone(), page.percent(it)));
        let given = typed.iter().map(|(name, value)| (name.clone(), value.trim().parse().unwrap_or(f64::NAN)));
        let weights = Vec::from_iter(published.chain(given));
        let rows = if pairs(uri).any(|(key, _)| key == "all") { MOST_ROWS } else { ROWS };
        match allowance
            .spend(viewer)
            .and_then(|()| methodology.with_weights(&weights).map_err(|flaw| Problem::in_field("w", flaw)))
        {
            Ok(own) => {
                (page.own, page.reweighing) = (own.describe(), Some(service.reweigh(own, name, rows, viewer).await?))
            }
            Err(refusal) => page.refusal = Some(refusal),
        }
    }
    let shown = |component: &ComponentDescription| {
        let refused = typed.iter().rfind(|(name, _)| page.refusal.is_some() && *name == component.name);
        refused.map_or_else(|| text::trimmed(page.percent(component), 2), |(_, value)| value.to_string())
    };
    page.weights = page.view.description.components.iter().map(shown).collect();
    Ok(page)
}

impl OnePage {
    /// The reader's. A component that was given none is no longer among them.
    fn weight(&self, component: &ComponentDescription) -> f64 {
        self.own.components.iter().find(|it| it.name == component.name).map_or(0.0, |it| it.weight)
    }

    fn percent(&self, component: &ComponentDescription) -> f64 {
        self.weight(component) * 100.0 / self.own.components.iter().map(|it| it.weight).sum::<f64>()
    }

    fn with_more_rows(&self) -> String {
        let weights = self.view.description.components.iter().map(|it| format!("w.{}={}&", it.name, self.percent(it)));
        format!("/methodology/{}?{}all#weights", self.own.name, String::from_iter(weights))
    }

    fn places_gained(&self, agent: &Reweighed) -> Option<i64> {
        Some(agent.base_rank? as i64 - agent.rank? as i64)
    }

    fn as_file(&self) -> String {
        let weights = self.view.description.components.iter().map(|it| format!("\n{} = {}", it.name, self.weight(it)));
        let family = self.own.name.split('.').next().unwrap_or_default();
        format!("name = \"mine\"\nextends = \"{family}\"\n\n[weights]{}", String::from_iter(weights))
    }
}
