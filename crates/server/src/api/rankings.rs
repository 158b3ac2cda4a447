//! The boards as they stand, and their methodologies.

use assay_search::Question;
use assay_service::views::{Backtest, MethodologyView, Movers, Ranking};
use assay_service::{BacktestQuery, MoverQuery, Service};
use axum::Json;
use axum::extract::State;
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::Reply;
use super::download::streamed;
use super::parameters::{OfBoard, OfExport, query};
use crate::Problem;
use crate::export::{Format, board_as_csv};
use crate::extract::{Caller, Name, Params};
use crate::throttle::Costly;

/// Get a board
#[utoipa::path(get, path = "/api/v1/rankings/{board}", tag = "rankings", params(("board" = String, Path, example = "operational"), OfBoard),
    responses((status = OK, description = "The ranked agents, then those that lack evidence", body = Ranking)))]
pub(super) async fn get_ranking(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(board): Name,
    uri: Uri,
) -> Reply<Ranking> {
    Ok(Json(service.ranking(&board, &query(Question::Board, &uri)?, viewer).await?))
}

/// Download a whole board as CSV, with its ranks
#[utoipa::path(get, path = "/api/v1/rankings/{board}/export", tag = "rankings", params(("board" = String, Path, example = "operational"), OfExport),
    responses((status = OK, description = "One agent on each line, in the board's order", content_type = "text/csv", body = String)))]
pub(super) async fn export_ranking(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
    Name(board): Name,
    uri: Uri,
) -> Result<Response, Problem> {
    let lines = service.export_board(&board, &query(Question::Export, &uri)?, viewer).await?;
    let headers = [
        (header::CONTENT_TYPE, Format::Csv.media_type().to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"assay-{board}.csv\"")),
    ];
    Ok((headers, streamed(board_as_csv(lines))).into_response())
}

/// Get the agents whose rank on a board has changed most
#[utoipa::path(get, path = "/api/v1/rankings/{board}/movers", tag = "rankings", params(("board" = String, Path, example = "developer"), MoverQuery),
    responses((status = OK, description = "The largest change first", body = Movers)))]
pub(super) async fn get_movers(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(board): Name,
    Params(query): Params<MoverQuery>,
) -> Reply<Movers> {
    Ok(Json(service.movers(&board, query, viewer).await?))
}

/// Test the forecast on a pulse board's stored history
#[utoipa::path(get, path = "/api/v1/rankings/{board}/backtest", tag = "rankings", params(("board" = String, Path, example = "pulse"), BacktestQuery),
    responses((status = OK, description = "Coverage and error at five horizons", body = Backtest)))]
pub(super) async fn get_backtest(
    State(service): State<Service>,
    Caller(viewer): Caller,
    _: Costly,
    Name(board): Name,
    Params(query): Params<BacktestQuery>,
) -> Reply<Backtest> {
    Ok(Json(service.backtest(&board, query, viewer).await?))
}

#[derive(Serialize, ToSchema)]
pub(super) struct MethodologyList {
    methodologies: Vec<MethodologyView>,
}

/// List the methodologies
#[utoipa::path(get, path = "/api/v1/methodologies", tag = "rankings", responses((status = OK, description = "Each in full", body = MethodologyList)))]
pub(super) async fn list_methodologies(
    State(service): State<Service>,
    Caller(viewer): Caller,
) -> Reply<MethodologyList> {
    Ok(Json(MethodologyList { methodologies: service.describe_methodologies(viewer).await? }))
}

/// Get a methodology's weights, formulas, gate and limitations
#[utoipa::path(get, path = "/api/v1/methodologies/{methodology}", tag = "rankings", params(("methodology" = String, Path, example = "operational")),
    responses((status = OK, description = "The methodology", body = MethodologyView)))]
pub(super) async fn get_methodology(
    State(service): State<Service>,
    Caller(viewer): Caller,
    Name(name): Name,
) -> Reply<MethodologyView> {
    Ok(Json(service.describe_methodology(&name, viewer).await?))
}
