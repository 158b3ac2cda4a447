//! `assay register`

use std::io::IsTerminal;

use assay_ledger::{Act, Details};
use assay_model::Protocol;
use assay_service::{Capabilities, Dollars, Pricing, Registration};

use crate::cli::help::examples;
use crate::cli::signer::Signer;
use crate::cli::values::one_of;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::ledger_client::LedgerClient;
use crate::{signing, terminal};

const EXAMPLES: &[&str] = &["register --name Scribe --endpoint https://scribe.example/mcp --price 0.05"];

/// List an agent under your wallet, or change what it says
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    /// What it is called; needed if it has no endpoint
    #[arg(long)]
    name: Option<String>,
    /// What it is for, in a sentence or two
    #[arg(long)]
    description: Option<String>,
    /// Where it speaks MCP or A2A
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// [default: detected]
    #[arg(long, ignore_case = true, value_parser = one_of::<Protocol>())]
    protocol: Option<Protocol>,
    /// What it does (repeatable)
    #[arg(long, value_delimiter = ',')]
    capability: Vec<String>,
    /// In dollars, for everything or for one capability (repeatable)
    #[arg(long, value_name = "[CAPABILITY=]USD")]
    price: Vec<String>,
    /// Say only what is given, and ask nothing. Without it, the fields that are not given stay as they are
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    signer: Signer,
}

pub async fn run(
    context: &Context,
    Args { name, description, endpoint, protocol, capability, price, replace, signer }: Args,
) -> CommandResult {
    let priced = |price: &String| {
        let (capability, amount) = price.rsplit_once('=').unwrap_or(("*", price));
        (capability.to_owned(), Dollars::Text(amount.to_owned()))
    };
    let (capabilities, pricing) =
        (Some(Capabilities::Several(capability)), Some(Pricing::ByCapability(price.iter().map(priced).collect())));
    let details =
        Registration { wallet: None, name, description, endpoint, protocol, capabilities, pricing, axl_support: None }
            .details()?;
    let submit = async |client: &LedgerClient| {
        let details = if replace { details } else { revise(client, &signer, details).await? };
        signing::submit(context, client, &signer, Act::Register(details)).await
    };
    signer.with_client(context, submit).await
}

/// Fills in what the wallet's listing says already, after a warning if this makes another agent of it.
async fn revise(client: &LedgerClient, signer: &Signer, given: Details) -> Result<Details, Failure> {
    let standing = client.standing_registration(signer.read_key()?.wallet(), given.endpoint.clone()).await?;
    let details = given.over(&standing.details);
    let Details { name, endpoint, .. } = &standing.details;
    let is_displaced =
        (name.is_some() && *name != details.name) || (endpoint.is_some() && *endpoint != details.endpoint);
    if let Some(agent) = standing.agent.filter(|_| is_displaced) {
        terminal::warning(&format!(
            "this wallet has `{}` already, and a wallet has one listing, so this changes that agent's name or endpoint; \
            a second agent needs a second key",
            terminal::clean(agent.handle.as_str())
        ));
        if std::io::stdin().is_terminal() && !terminal::confirm("Change it?")? {
            return Err(Failure::failed("nothing was changed"));
        }
    }
    Ok(details)
}
