//! Scores and their components.

use assay_model::text;
use assay_scoring::ComponentScore;
use assay_service::views::{BoardScore, PastScore};

use crate::terminal::{Text, figure};

pub fn components_table(
    text: &mut Text,
    components: &[ComponentScore],
    evidence: impl Fn(&ComponentScore) -> Option<String>,
) {
    let row = |component: &ComponentScore| {
        let points = figure(component.value.map(|_| out_of(component.points, component.max_points)));
        vec![component.title.clone(), points, evidence(component).unwrap_or_else(|| "unmeasured".to_owned())]
    };
    text.table(&["Component", ">Points", "Evidence"], components.iter().map(row));
}

pub fn out_of(points: f64, most: f64) -> String {
    format!("{}/{}", text::points(points, most), text::points(most, most))
}

pub fn score_and_rank(BoardScore { rank, score, .. }: &BoardScore) -> Option<String> {
    Some(out_of(score.score?, score.max_score) + &rank.map(|rank| format!(", rank {rank}")).unwrap_or_default())
}

pub fn past_score_and_rank(PastScore { day, rank, score }: &PastScore) -> String {
    let points = figure(score.score.map(|points| out_of(points, score.max_score)));
    format!("{day}: {points} by {} {}, rank {}", score.methodology, text::excerpt(&score.version, 40), figure(*rank))
}

pub fn four_places(value: f64) -> String {
    format!("{value:.4}")
}
