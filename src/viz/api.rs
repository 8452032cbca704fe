//! The routes under `/api/v1`.

use anyhow::Context;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};

use super::queries;
use super::questions::{
    ConditionQuery, DecisionQuery, ExploreQuery, MatchQuery, Paged, UncoveredQuery, VerdictQuery, Window,
};
use super::store::{Refusal, Store};

type Answer<T> = Result<T, Refusal>;

pub fn routes() -> Router<Store> {
    Router::new()
        .route("/summary", get(summary))
        .route("/verdicts", get(verdicts))
        .route("/verdict/{name}", get(verdict))
        .route("/verdicts/{name}", get(verdict))
        .route("/decision/{verdict}/{decision_id}", get(decision))
        .route("/gap/{verdict}/{decision_id}/{condition_index}", get(gap))
        .route("/match/{verdict}/{match_id}", get(arms))
        .route("/account/{verdict}", get(account))
        .route("/uncovered", get(uncovered))
        .route("/explore", post(explore))
        .route("/revision", get(revision))
}

impl<T: Serialize> IntoResponse for Paged<T> {
    fn into_response(self) -> Response {
        ([("x-total-count", self.total)], Json(self.part)).into_response()
    }
}

async fn summary(State(store): State<Store>) -> Answer<Json<Value>> {
    store.ask(|now| Ok(queries::summary(&now.site))).await.map(Json)
}

async fn verdicts(State(store): State<Store>, Query(window): Query<Window>) -> Answer<Paged<Vec<Value>>> {
    store.ask(move |now| Ok(queries::verdicts(&now.site, window))).await
}

async fn verdict(
    State(store): State<Store>,
    Path(name): Path<String>,
    Query(window): Query<Window>,
) -> Answer<Paged<Value>> {
    store.ask(move |now| queries::verdict(&now.site, &name, window)).await
}

async fn decision(State(store): State<Store>, Path(query): Path<DecisionQuery>) -> Answer<Json<Value>> {
    store.ask(move |now| queries::decision(&now.site, &query)).await.map(Json)
}

async fn gap(State(store): State<Store>, Path(query): Path<ConditionQuery>) -> Answer<Json<Value>> {
    store.ask(move |now| queries::missing_witness(&now.site, &query)).await.map(Json)
}

async fn arms(State(store): State<Store>, Path(query): Path<MatchQuery>) -> Answer<Json<Value>> {
    store.ask(move |now| queries::arms(&now.site, &query)).await.map(Json)
}

async fn account(State(store): State<Store>, Path(query): Path<VerdictQuery>) -> Answer<Json<Value>> {
    store.ask(move |now| queries::account(&now.site, &query)).await.map(Json)
}

async fn uncovered(State(store): State<Store>, Query(query): Query<UncoveredQuery>) -> Answer<Paged<Vec<Value>>> {
    store.ask(move |now| queries::uncovered(&now.site, &query)).await
}

async fn explore(State(store): State<Store>, Json(query): Json<ExploreQuery>) -> Answer<Json<Value>> {
    let project = store.project.context("this server runs no code; start it with --config to explore");
    project.map_err(Refusal::NotFound)?.explore(query).await.map(Json).map_err(Refusal::NotFound)
}

async fn revision(State(store): State<Store>) -> Json<Value> {
    Json(json!({ "revision": store.revision(), "can_explore": store.project.is_some() }))
}
