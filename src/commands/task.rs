//! `assay task`

use assay_ledger::{Act, Digest, Offer, TaskState};
use assay_model::{Clock, Period, text};
use assay_service::TaskQuery;
use assay_service::views::TaskList;

use crate::cli::help::examples;
use crate::cli::signer::Signer;
use crate::cli::values::one_of;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::ledger_client::LedgerClient;
use crate::print::ledger::describe_task;
use crate::signing;
use crate::terminal::{Text, bold, clean, dim};

const EXAMPLES: &[&str] = &[
    "task offer translate this --worker scribe",
    "task accept TASK",
    "task deliver TASK",
    "task approve TASK --rating 5 --key hirer.key",
    "task reject TASK --key hirer.key",
    "task show TASK",
    "task list",
];

/// Offer, work on and judge tasks
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    signer: Signer,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Offer a task, as its hirer; the ledger is public
    Offer {
        #[arg(required = true)]
        description: Vec<String>,
        /// A wallet or an agent [default: anyone may accept]
        #[arg(long, value_name = "PARTY")]
        worker: Option<String>,
        /// The kind of work, by which workers can find it
        #[arg(long)]
        capability: Option<String>,
        /// In dollars; shown only
        #[arg(long, value_name = "USD")]
        budget: Option<f64>,
        /// How long until it expires, unless it has been delivered
        #[arg(long, value_name = "TIME", default_value = "7d")]
        within: Period,
    },
    /// Take a task on; if it then expires, that counts against you
    Accept { task: Digest },
    /// Say that it is done
    Deliver {
        task: Digest,
        /// A link or a hash
        #[arg(long)]
        result: Option<String>,
    },
    /// Accept the result and rate it, as its hirer
    #[command(visible_alias = "rate")]
    Approve {
        task: Digest,
        /// From 1 to 5
        #[arg(long, value_parser = clap::value_parser!(u8).range(1..=5))]
        rating: u8,
    },
    /// Refuse the result, as its hirer
    Reject {
        task: Digest,
        /// Why, for the public log
        #[arg(long)]
        reason: Option<String>,
    },
    /// Show one task
    Show { task: Digest },
    /// List tasks, the latest first
    List {
        #[arg(long, value_parser = one_of::<TaskState>())]
        state: Option<TaskState>,
        /// Only tasks of this kind of work
        #[arg(long)]
        capability: Option<String>,
        /// A wallet or an agent that is its hirer or its worker
        #[arg(long)]
        party: Option<String>,
        /// [default: 20]
        #[arg(long)]
        limit: Option<usize>,
        /// How many tasks to skip
        #[arg(long)]
        offset: Option<usize>,
    },
}

pub async fn run(context: &Context, Args { command, signer }: Args) -> CommandResult {
    signer.with_client(context, async |client| run_with(context, client, &signer, command).await).await
}

async fn run_with(context: &Context, client: &LedgerClient, signer: &Signer, command: Command) -> CommandResult {
    let act = match command {
        Command::Show { task } => return context.output.print(&client.task(task).await?, describe_task),
        Command::List { state, capability, party, limit, offset } => {
            return context
                .output
                .print(&client.tasks(TaskQuery { state, capability, party, limit, offset }).await?, describe_list);
        }
        Command::Offer { budget, .. } if budget.is_some_and(|budget| !budget.is_finite()) => {
            return Err(Failure::usage("--budget is not a number"));
        }
        Command::Offer { description, worker, capability, budget, within } => {
            let worker = match worker {
                Some(party) => Some(client.reputation(&party).await?.party.wallet),
                None => None,
            };
            Act::Offer(Offer {
                description: description.join(" "),
                capability,
                worker,
                budget_usd: budget,
                due_at: Clock::SYSTEM.now() + within.0,
            })
        }
        Command::Accept { task } => Act::Accept { task },
        Command::Deliver { task, result } => Act::Deliver { task, result },
        Command::Approve { task, rating } => Act::Approve { task, rating },
        Command::Reject { task, reason } => Act::Reject { task, reason },
    };
    signing::submit(context, client, signer, act).await
}

fn describe_list(text: &mut Text, TaskList { total, tasks }: &TaskList) {
    for it in tasks {
        let worker = it.worker.as_ref().map_or("anyone".to_owned(), |worker| worker.label());
        text.line(format!("{} {}", it.id, bold(&it.state.to_string())));
        text.line(format!(
            "  {}",
            clean(&format!("{} to {worker}: {}", it.hirer.label(), text::excerpt(&it.description, 70)))
        ));
    }
    text.line(dim(&format!("{} of {}.", tasks.len(), text::count(*total as u64, "task"))));
}
