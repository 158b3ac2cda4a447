//! `assay token`

use std::io::IsTerminal;

use assay_service::{Role, TokenView};
use serde::Serialize;

use crate::cli::help::examples;
use crate::cli::values::one_of;
use crate::context::Context;
use crate::failure::{CommandResult, Failure};
use crate::serving::links::sign_in_link;
use crate::terminal;

const EXAMPLES: &[&str] = &["token", "token create grafana", "token list", "token revoke grafana"];

/// Make a new operator's token, and end the old one; or manage others
#[derive(clap::Args)]
#[command(after_help = examples(EXAMPLES))]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// End the operator's token without asking. Only a terminal is asked
    #[arg(short, long)]
    yes: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token under a name
    Create {
        name: String,
        #[arg(long, default_value = "read", value_parser = one_of::<Role>())]
        role: Role,
    },
    /// List the tokens
    List,
    /// End a token
    Revoke { name: String },
}

#[derive(Serialize)]
struct NewToken {
    token: String,
    sign_in_url: String,
}

#[derive(Serialize)]
struct TokenList {
    tokens: Vec<TokenView>,
}

pub async fn run(context: &Context, Args { command, yes }: Args) -> CommandResult {
    let token = match &command {
        None => {
            // A script that reads the new token from a pipe is never held up.
            if !yes && std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
                confirm(context).await?;
            }
            context.with_service(async |service| service.replace_token().await).await?
        }
        Some(Command::Create { name, role }) => {
            context.with_service(async |service| service.create_token(name, *role).await).await?
        }
        Some(Command::Revoke { name }) => {
            let revoked = context.with_service(async |service| service.revoke_token(name).await).await?;
            return context.output.print(&revoked, |text, token| text.line(format!("`{}` has ended.", token.name)));
        }
        Some(Command::List) => {
            let tokens = context.with_service(async |service| service.tokens().await).await?;
            let row = |token: &TokenView| {
                vec![
                    token.name.clone(),
                    token.role.clone(),
                    token.created_at.strftime("%Y-%m-%d %H:%M UTC").to_string(),
                ]
            };
            return context.output.print(&TokenList { tokens }, |text, list| {
                text.table(&["Token", "Role", "Made"], list.tokens.iter().map(row))
            });
        }
    };
    if command.is_none() && context.config.service.operator_token.is_some() {
        terminal::warning(
            "the token that the setting `operator_token` gives still works, until that setting is changed",
        );
    }
    let base = context.config.base_url(context.config.listen);
    context.output.print(&NewToken { sign_in_url: sign_in_link(&base, &token), token }, |text, answer| {
        text.line(if command.is_none() {
            "The operator's token is now as follows. It is shown once, and the one before has ended."
        } else {
            "It is shown once."
        });
        text.field("Token", &answer.token);
        text.field("Sign in", &answer.sign_in_url);
    })
}

async fn confirm(context: &Context) -> Result<(), Failure> {
    let tokens = context.with_service(async |service| service.tokens().await).await?;
    if tokens.iter().all(|token| token.name != "operator") {
        return Ok(());
    }
    terminal::note("This ends the operator's token, so every browser and script that uses it is signed out.");
    if terminal::confirm("Make a new one?")? {
        Ok(())
    } else {
        Err(Failure::usage("nothing has changed; `assay token create NAME --role operator` makes a second token"))
    }
}
