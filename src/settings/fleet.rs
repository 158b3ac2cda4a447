//! The agents under `[fleet.NAME]`.

use std::time::Duration;

use assay_model::variables::names_secret;
use assay_model::{EndpointUrl, Protocol, text};
use assay_service::{Credentials, Fleet, Member, MemberChecks, MemberCommand, MemberExtras, OAuth, Secret};
use http::{HeaderName, HeaderValue};

use super::Assignment;
use super::table::{self, Table};
use super::values::{FLAG, TIME};
use crate::cli::values::share;
use crate::failure::Failure;

const FIELDS: [&str; 30] = [
    "url",
    "command",
    "cwd",
    "name",
    "protocol",
    "description",
    "owner",
    "tags",
    "examples",
    "interval",
    "slow",
    "public",
    "checks",
    "checks_interval",
    "watch_resources",
    "bearer",
    "ca",
    "client_certificate",
    "client_key",
    "oauth.token_url",
    "oauth.client_id",
    "oauth.client_secret",
    "oauth.scope",
    "oauth.audience",
    "oauth.resource",
    "timeout",
    "slo",
    "approval_group",
    "headers.",
    "env.",
];
/// Starting a process costs far more than a request.
const USUAL_COMMAND_INTERVAL: Duration = Duration::from_mins(5);
const PROBES_TO_A_CHECK: u32 = 5;

/// With the usual policy and alerts.
pub(super) fn take(assignments: &mut Vec<Assignment>) -> Result<Fleet, Failure> {
    let mut fleet = Fleet::default();
    for table in table::take(assignments, "fleet", &FIELDS)? {
        let (member, extras) = table.member()?;
        fleet.extras.insert(member.url.key(), extras);
        if let Some(Member { name, .. }) = fleet.members.insert(member.url.key(), member) {
            return Err(table.fault(&format!("has the same `url` as `{}`", text::excerpt(&name, 80))));
        }
    }
    Ok(fleet)
}

impl Table {
    fn member(&self) -> Result<(Member, MemberExtras), Failure> {
        let (command, credentials) = (self.command()?, self.credentials()?);
        let url: EndpointUrl = match (self.parsed("url")?, &command) {
            (Some(url), None) => url,
            (None, None) => return Err(self.fault("has no `url` or `command`")),
            (Some(_), Some(_)) => return Err(self.fault("may have a `url` or a `command`, and not both")),
            (None, Some(_)) if credentials != Credentials::default() || self.under("headers.").next().is_some() => {
                return Err(self.fault("is a command, which takes its keys in `env`"));
            }
            (None, Some(_)) => EndpointUrl::of_command(&self.name),
        };
        let read_protocol = |text: &str| match text.to_lowercase().parse() {
            Ok(Protocol::A2a) if command.is_some() => Err("a command speaks mcp".to_owned()),
            parsed => parsed.map_err(|_| "expected mcp or a2a".to_owned()),
        };
        let usual_interval = if command.is_some() { USUAL_COMMAND_INTERVAL } else { Member::USUAL_INTERVAL };
        let often = |text: &str| Ok(Member::admit_interval(&url, (TIME.read)(text)?)?);
        let interval = self.read("interval", often)?.unwrap_or(usual_interval);
        let checks_interval = self.read("checks_interval", often)?;
        let read_checks =
            |path: &str| MemberChecks::read(path.into(), checks_interval.unwrap_or(interval * PROBES_TO_A_CHECK));
        let checks = self.read("checks", read_checks)?;
        if checks.is_none() && checks_interval.is_some() {
            return Err(self.fault("has a `checks_interval`, and no `checks`"));
        }
        let member = Member {
            name: self.parsed("name")?.unwrap_or(self.name.clone()),
            protocol: self.read("protocol", read_protocol)?.or(command.as_ref().map(|_| Protocol::Mcp)),
            description: self.parsed("description")?,
            owner: self.parsed("owner")?,
            tags: self.words("tags")?,
            interval,
            slow: self.read("slow", TIME.read)?,
            public: self.read("public", FLAG.read)?.unwrap_or(false),
            credentials,
            url,
        };
        let mut extras = MemberExtras::default();
        (extras.command, extras.checks) = (command, checks);
        extras.ignores_resources = self.read("watch_resources", FLAG.read)? == Some(false);
        (extras.table, extras.approval_group) = (Some(self.name.clone()), self.parsed("approval_group")?);
        (extras.timeout, extras.slo) = (self.read("timeout", TIME.read)?, self.read("slo", share)?);
        (extras.oauth_audience, extras.oauth_resource) =
            (self.parsed("oauth.audience")?, self.parsed("oauth.resource")?);
        let lines =
            |text: &str| Ok(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect());
        extras.examples = self.read("examples", lines)?.unwrap_or_default();
        extras.plain_headers = self.plain_headers()?;
        Ok((member, extras))
    }

    fn command(&self) -> Result<Option<MemberCommand>, Failure> {
        let split = |text: &str| {
            let words = shlex::split(text).filter(|words| words.first().is_some_and(|program| !program.is_empty()));
            words.ok_or(r#"expected a program and its arguments, such as ["npx", "-y", "a-server"]"#.to_owned())
        };
        let Some(words) = self.read("command", split)? else {
            let is_stray = self.under("env.").next().is_some() || self.has("cwd");
            return if is_stray { Err(self.fault("has `env` or `cwd`, and no `command`")) } else { Ok(None) };
        };
        let mut command = MemberCommand::default();
        (command.words, command.folder) = (words, self.parsed("cwd")?);
        for (field, name, value) in self.under("env.") {
            if name.is_empty() || name.contains('=') {
                return Err(self.fault("has a variable in `env` whose name no variable can have"));
            } else if is_place(value) {
                command.secret_variables.extend(self.parsed(field)?.map(|place| (name.to_owned(), place)));
            } else {
                command
                    .plain_variables
                    .push((name.to_owned(), value.strip_prefix("text:").unwrap_or(value).to_owned()));
            }
        }
        Ok(Some(command))
    }

    /// Those whose values are kept elsewhere.
    pub(super) fn secret_headers(&self, is_wanted: fn(&str) -> bool) -> Result<Vec<(HeaderName, Secret)>, Failure> {
        let mut headers = Vec::new();
        for (field, name, _) in self.under("headers.").filter(|(_, _, value)| is_wanted(value)) {
            headers.extend(self.read(field, |text| Ok((header_name(name)?, text.parse()?)))?);
        }
        Ok(headers)
    }

    /// Anyone who sees the agent may be shown them, so a key is refused.
    fn plain_headers(&self) -> Result<Vec<(HeaderName, HeaderValue)>, Failure> {
        let mut headers = Vec::new();
        for (field, name, _) in self.under("headers.").filter(|(_, _, value)| !is_place(value)) {
            let read = |text: &str| {
                let value = text.strip_prefix("text:").or(Some(text).filter(|_| !names_secret(name)));
                let value = value.ok_or(
                    "give where it is kept, as `env:VARIABLE` or `file:PATH`; or if it is no secret, as `text:VALUE`",
                )?;
                let value =
                    value.parse().ok().filter(|_| value.is_ascii()).ok_or("a header takes one line of plain ASCII")?;
                Ok((header_name(name)?, value))
            };
            headers.extend(self.read(field, read)?);
        }
        Ok(headers)
    }

    fn credentials(&self) -> Result<Credentials, Failure> {
        let headers = self.secret_headers(is_place)?;
        let oauth = match (
            self.parsed("oauth.token_url")?,
            self.parsed("oauth.client_id")?,
            self.parsed("oauth.client_secret")?,
            self.parsed("oauth.scope")?,
        ) {
            (None, None, None, None) if self.under("oauth.").next().is_none() => None,
            (Some(token_url), Some(client_id), Some(client_secret), scope) => {
                Some(OAuth { token_url, client_id, client_secret, scope })
            }
            _ => return Err(self.fault("needs all of `token_url`, `client_id` and `client_secret` for OAuth")),
        };
        let client = match (self.parsed::<Secret>("client_certificate")?, self.parsed("client_key")?) {
            (None, Some(_)) => return Err(self.fault("has a `client_key` and no `client_certificate`")),
            // One file may hold both.
            (certificate, key) => certificate.map(|certificate| (certificate.clone(), key.unwrap_or(certificate))),
        };
        let bearer = self.parsed("bearer")?;
        if [bearer.is_some(), oauth.is_some(), headers.iter().any(|(name, _)| name == "authorization")]
            .iter()
            .filter(|it| **it)
            .count()
            > 1
        {
            return Err(self.fault("may have only one of `bearer`, `oauth` and an Authorization header"));
        }
        Ok(Credentials { headers, bearer, oauth, client, ca: self.parsed("ca")? })
    }
}

fn is_place(value: &str) -> bool {
    value.starts_with("env:") || value.starts_with("file:")
}

fn header_name(name: &str) -> Result<HeaderName, String> {
    name.parse().map_err(|_| "that is not a header's name".to_owned())
}
