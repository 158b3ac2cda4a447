//! How a board's forecast would have done.

use askama::Template;
use assay_model::text;
use assay_service::BacktestQuery;
use assay_service::views::Backtest;
use axum::response::Response;

use super::drawing::series;
use super::{Frame, Visit};
use crate::Problem;
use crate::extract::Name;
use crate::throttle::Costly;

#[derive(Template)]
#[template(path = "backtest.html")]
struct BacktestPage {
    frame: Frame,
    title: String,
    backtest: Backtest,
}

pub(super) async fn page(visit: Visit, allowance: Result<Costly, Problem>, Name(board): Name) -> Response {
    let loading = async {
        allowance?;
        let backtest = visit.service.backtest(&board, BacktestQuery::default(), visit.viewer).await?;
        let title = visit.service.methodologies().named(&board)?.title().to_owned();
        Ok(BacktestPage { frame: visit.frame("/rankings/operational"), title, backtest })
    };
    visit.show(loading.await)
}
