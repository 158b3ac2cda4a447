use std::net::SocketAddr;

use assay_service::TokenView;
use serde::Serialize;

use super::Context;
use crate::cli::fleet::TokenCommand;
use crate::failure::Outcome;
use crate::settings::all_keys;

#[derive(Serialize)]
struct NewToken {
    token: String,
    sign_in_url: String,
}

#[derive(Serialize)]
struct TokenList {
    tokens: Vec<TokenView>,
}

pub(super) async fn token(context: &Context, command: Option<TokenCommand>) -> Outcome {
    let token = match &command {
        None => context.with_service(async |service| service.replace_token().await).await?,
        Some(TokenCommand::Create { name, role }) => {
            context.with_service(async |service| service.create_token(name, *role).await).await?
        }
        Some(TokenCommand::Revoke { name }) => {
            let revoked = context.with_service(async |service| service.revoke_token(name).await).await?;
            return context.output.print(&revoked, |text, token| text.line(format!("`{}` has ended.", token.name)));
        }
        Some(TokenCommand::List) => {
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
    let base =
        context.config.server.public_url.as_ref().map_or_else(|| base_url(context.config.listen), |url| url.key());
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

pub(super) fn base_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

pub(super) fn sign_in_link(base_url: &str, token: &str) -> String {
    format!("{base_url}/sign-in?token={token}")
}

#[derive(Serialize)]
struct SettingList {
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    key: String,
    variable: String,
    value: String,
    /// `null` for a default.
    set_by: Option<String>,
    help: String,
}

pub(super) fn settings(Context { config, output, .. }: &Context) -> Outcome {
    let describe = |key: crate::settings::Key| Setting {
        variable: key.variable(),
        value: (key.show)(config),
        set_by: config.origins.get(&key.name).cloned(),
        key: key.name,
        help: key.help,
    };
    output.print(&SettingList { settings: all_keys(config).into_iter().map(describe).collect() }, |text, list| {
        let row = |setting: &Setting| {
            let origin = setting.set_by.as_ref().map(|origin| format!(" (from {origin})"));
            vec![setting.key.clone(), format!("{}{}", setting.value, origin.unwrap_or_default()), setting.help.clone()]
        };
        text.table(&["Key", "Value", "Meaning"], list.settings.iter().map(row));
    })
}

pub(super) fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator would panic on a pipe that is closed early.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::cli::command(), "assay", &mut script);
    crate::terminal::Output { json: false }
        .print(&(), |text, ()| text.line(String::from_utf8_lossy(&script).trim_end()))
}
