//! Running `assay`, always offline and with a home of its own.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use assay_testkit::{Engine, TestDatabase};
use serde::Deserialize;
use serde_json::Value;

use crate::http::Site;

pub struct Assay {
    pub database: TestDatabase,
    pub variables: Vec<(&'static str, String)>,
    /// The binary, after any command that it is run through.
    pub program: Vec<String>,
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The most memory that it was seen to hold besides its code, where the system says.
    pub peak_megabytes: Option<u64>,
}

/// A process that is killed when dropped.
pub struct Running {
    pub process: Child,
    log: std::path::PathBuf,
}

impl Assay {
    pub async fn new() -> Self {
        Self::on(TestDatabase::new(Engine::Sqlite).await)
    }

    pub fn on(database: TestDatabase) -> Self {
        Self {
            variables: vec![("ASSAY_DB", database.address.clone())],
            program: vec![env!("CARGO_BIN_EXE_assay").into()],
            database,
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.database.folder.path().join(name), content).unwrap();
    }

    /// Arguments are split at spaces; `␣` stands for a space inside one.
    pub fn start(&self, arguments: &str) -> Running {
        self.spawn(arguments.split_whitespace().map(|argument| argument.replace('␣', " ")))
    }

    fn spawn(&self, arguments: impl Iterator<Item = String>) -> Running {
        let home = self.database.folder.path();
        let (log, log_path) = tempfile::NamedTempFile::new_in(home).unwrap().keep().unwrap();
        let process = Command::new(&self.program[0])
            .args(&self.program[1..])
            .args(arguments)
            .env_clear()
            .env("HOME", home)
            // A process that is killed cannot remove its temporary files.
            .env("TMPDIR", home)
            .env("ASSAY_OFFLINE", "1")
            .envs(self.variables.clone())
            .current_dir(home)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn();
        Running { process: process.unwrap(), log: log_path }
    }

    /// The same, with arguments that may hold anything.
    pub async fn run_with(&self, arguments: &[String]) -> Finished {
        self.spawn(arguments.iter().cloned()).finish().await
    }

    pub async fn run(&self, arguments: &str) -> Finished {
        self.start(arguments).finish().await
    }

    /// The JSON answer of a command that must succeed.
    pub async fn json(&self, arguments: &str) -> Value {
        let finished = self.run(&format!("--json {arguments}")).await;
        assert_eq!(finished.code, Some(0), "{arguments}: {finished:?}");
        finished.json()
    }

    /// Asserts one line of error with `code`, and returns it.
    pub async fn refusal(&self, code: i32, arguments: &str) -> String {
        let Finished { code: actual, stdout, stderr, .. } = self.run(arguments).await;
        assert_eq!((actual, stdout.as_str(), stderr.lines().count()), (Some(code), "", 1), "{arguments}: {stderr}");
        stderr.trim().to_owned()
    }

    /// Starts `serve` or `demo` on a free port.
    pub async fn serve(&self, arguments: &str) -> (Running, Site) {
        let mut running = self.start(&format!("{arguments} --json --listen 127.0.0.1:0"));
        let stdout = running.process.stdout.take().unwrap();
        let started =
            tokio::task::spawn_blocking(|| Value::deserialize(&mut serde_json::Deserializer::from_reader(stdout)));
        let started = started.await.unwrap().unwrap_or_else(|_| panic!("it did not start: {}", running.log()));
        (
            running,
            Site {
                url: started["url"].as_str().unwrap().to_owned(),
                token: started["token"].as_str().map(str::to_owned),
            },
        )
    }
}

impl Running {
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process), signal).unwrap();
    }

    pub async fn finish(mut self) -> Finished {
        let stdout = self.process.stdout.take();
        let reading = tokio::task::spawn_blocking(|| {
            let mut text = String::new();
            stdout.map(|mut stdout| stdout.read_to_string(&mut text).unwrap());
            text
        });
        let mut peak_megabytes = None;
        let exit = async {
            loop {
                peak_megabytes = peak_megabytes.max(self.peak_megabytes());
                match self.process.try_wait().unwrap() {
                    Some(status) => return status.code(),
                    None => tokio::time::sleep(Duration::from_millis(2)).await,
                }
            }
        };
        let code = tokio::time::timeout(Duration::from_secs(180), exit).await.expect("it did not end");
        Finished { code, stdout: reading.await.unwrap(), stderr: self.log(), peak_megabytes }
    }

    fn peak_megabytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        // For a moment after it is spawned, a child still has this process's name and memory.
        let status = status.strip_prefix("Name:\tassay\n")?;
        let kilobytes = |field: &str| -> Option<u64> {
            status.lines().find_map(|line| line.strip_prefix(field))?.trim_end_matches("kB").trim().parse().ok()
        };
        // A debug build's own code is tens of megabytes, and no reply can make that grow.
        Some(kilobytes("VmHWM:")?.saturating_sub(kilobytes("RssFile:")?) * 1024 / 1_000_000)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}
