//! The index that a command speaks to: the local database, or a server.

use std::time::Duration;

use assay_ledger::{Digest, Signed, Wallet};
use assay_model::EndpointUrl;
use assay_model::Viewer::Operator;
use assay_net::{Client, Limits, Request, Trust};
use assay_service::views::{
    Acknowledgement, LedgerSummary, ReputationView, StandingRegistration, TaskList, TaskView, Transaction,
};
use assay_service::{Service, TaskQuery};
use serde::de::DeserializeOwned;
use url::Url;

use crate::failure::Failure;

const LIMITS: Limits = Limits { bytes: 16 << 20, time: Duration::from_mins(1) };

pub enum LedgerClient {
    Local(Service),
    Remote(Client, Url),
}

type Answer<T> = Result<T, Failure>;

impl LedgerClient {
    pub async fn ledger(&self) -> Answer<LedgerSummary> {
        self.ask(async |service| service.ledger().await, &["ledger"], Request::get_json).await
    }

    pub async fn submit(&self, signed: Signed) -> Answer<Acknowledgement> {
        let body = serde_json::to_string(&signed).map_err(Failure::failed)?;
        let post = |url| Request { has_effects: true, ..Request::post_json(url, body) };
        self.ask(async |service| service.submit(signed, Operator).await, &["ledger", "events"], post).await
    }

    pub async fn standing_registration(
        &self,
        wallet: Wallet,
        endpoint: Option<EndpointUrl>,
    ) -> Answer<StandingRegistration> {
        let parameters = endpoint.as_ref().map(|endpoint| ("endpoint", endpoint.to_string()));
        let get = |mut url: Url| {
            url.query_pairs_mut().extend_pairs(parameters);
            Request::get_json(url)
        };
        let locally = async |service: &Service| service.standing_registration(wallet, endpoint, Operator).await;
        self.ask(locally, &["registrations", &wallet.to_string()], get).await
    }

    pub async fn reputation(&self, party: &str) -> Answer<ReputationView> {
        self.ask(async |service| service.reputation(party, Operator).await, &["reputation", party], Request::get_json)
            .await
    }

    pub async fn task(&self, id: Digest) -> Answer<TaskView> {
        self.ask(async |service| service.task(id, Operator).await, &["tasks", &id.to_string()], Request::get_json).await
    }

    pub async fn tasks(&self, query: TaskQuery) -> Answer<TaskList> {
        let parameters = serde_urlencoded::to_string(&query).map_err(Failure::failed)?;
        let get = |mut url: Url| {
            url.set_query(Some(&parameters));
            Request::get_json(url)
        };
        self.ask(async |service| service.tasks(query, Operator).await, &["tasks"], get).await
    }

    pub async fn citation_transaction(&self, id: Digest) -> Answer<Transaction> {
        self.ask(
            async |service| service.citation_transaction(id).await,
            &["tasks", &id.to_string(), "citation"],
            Request::get_json,
        )
        .await
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        locally: impl AsyncFnOnce(&Service) -> assay_service::Result<T>,
        path: &[&str],
        request: impl FnOnce(Url) -> Request,
    ) -> Answer<T> {
        let (client, base) = match self {
            Self::Local(service) => return Ok(locally(service).await?),
            Self::Remote(client, base) => (client, base),
        };
        let mut url = base.clone();
        url.path_segments_mut().into_iter().for_each(|mut segments| {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        });
        let unreachable = |error: assay_net::Error| Failure::failed(format!("cannot reach {base}: {error}"));
        let mut response =
            client.session(Trust::Operator(base.clone()), LIMITS).send(request(url)).await.map_err(unreachable)?;
        let reply = assay_model::parse_json(&response.bytes().await.map_err(unreachable)?).unwrap_or_default();
        match (reply["detail"].as_str(), T::deserialize(&reply)) {
            (None, Ok(answer)) => Ok(answer),
            (Some(detail), _) if reply["field"].is_string() => Err(Failure::usage(detail)),
            (Some(detail), _) => Err(Failure::failed(detail)),
            (None, Err(_)) => {
                Err(Failure::failed(format!("{base} answered {}, and not as an Assay index does", response.status)))
            }
        }
    }
}
