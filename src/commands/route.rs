//! `assay route`

use assay_model::{Protocol, Viewer, text};
use assay_service::views::{Route, RouteChoice};

use crate::cli::help::examples;
use crate::cli::query_flags::{self, QueryFlags};
use crate::context::Context;
use crate::failure::{CommandResult, verdict};
use crate::print::agents::WHAT_IS_THERE;
use crate::print::matching::{chance, describe_matching};
use crate::print::tools::parameters;
use crate::terminal::{Text, bold, clean, dim, figure};

const EXAMPLES: &[&str] = &["route translate a contract --max-latency-ms 500 --price-max 0.05"];

/// Choose a working agent for a task, with fallbacks; exits 1 if nothing fits
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    #[command(flatten)]
    flags: QueryFlags<query_flags::Route>,
}

pub async fn run(context: &Context, Args { flags }: Args) -> CommandResult {
    let query = flags.query()?;
    let route = context.with_service_for(&query, async |service| service.route(&query, Viewer::Operator).await).await?;
    context.output.print(&route, describe_route)?;
    verdict(!route.agents.is_empty())
}

fn describe_route(text: &mut Text, route: &Route) {
    text.line(&route.summary);
    if route.matched == 0 {
        text.line(dim(WHAT_IS_THERE));
    }
    for (choice, place) in route.agents.iter().zip(1..) {
        let RouteChoice { agent, transport, tools, input_schema, command, variables, payment, reason, .. } = choice;
        text.line(format!("\n{place}. {}  {}", bold(&clean(&agent.name)), dim(agent.handle.as_str())));
        let over = transport.map(|transport| format!(" over {}", transport.title())).unwrap_or_default();
        let protocol = figure(agent.protocol.map(Protocol::title));
        agent.confidence.iter().for_each(|it| text.field("Chance", &format!("{} that it does the task", chance(*it))));
        match command {
            Some(words) => {
                text.field("Command", &shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
            }
            None => text.field("Endpoint", &format!("{} ({protocol}{over})", figure(agent.endpoint_url.as_ref()))),
        }
        if !variables.is_empty() {
            text.field("Needs", &variables.join(", "));
        } else if agent.auth_required == Some(true) {
            text.field("Needs", "a login");
        }
        let label = if agent.protocol == Some(Protocol::A2a) { "Skill" } else { "Tool" };
        match tools.as_slice() {
            [] => {}
            [only] => text.field(label, only),
            several => text.field(label, &format!("none stands out among {}", several.join(", "))),
        }
        input_schema.iter().for_each(|schema| text.field("Takes", &parameters(&schema.value())));
        let dollars = |price| if price == 0.0 { "free".to_owned() } else { format!("${price} a call, as registered") };
        text.field(
            "Price",
            &payment.as_ref().map_or_else(|| figure(agent.price_usd.map(dollars)), |payment| payment.summary()),
        );
        text.field("Why", reason);
    }
    if !route.excluded.is_empty() {
        text.heading("Left out");
        for exclusion in &route.excluded {
            let (agents, constraint) =
                (text::thousands(exclusion.agents as u64), dim(&format!("[{}]", exclusion.constraint)));
            text.line(format!("  {agents:>7} because {} {constraint}", exclusion.reason));
        }
    }
    describe_matching(text, Some(route.level), route.semantic_coverage, &route.unmatched_excludes);
}
