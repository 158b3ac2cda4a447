use std::process::{Child, Command, Stdio};

/// A server from an official SDK, as installed by `tests/peers/install`. It is killed when dropped.
pub struct Peer {
    pub origin: String,
    process: Child,
}

impl Peer {
    /// `command` is a launcher in `tests/peers` and its options; `environment` is where it runs.
    pub async fn start(environment: &str, command: &str) -> Self {
        let installed = crate::from_env("TEST_PEERS_DIR").join(environment);
        let mut words = command.split_whitespace();
        let launcher = words.next().unwrap();
        // Node looks for packages beside the script, so its launchers are installed too.
        let (program, script) = match environment {
            "node" => ("node".into(), installed.join(launcher)),
            _ => (installed.join("bin/python"), crate::workspace().join("tests/peers").join(launcher)),
        };
        let port = crate::free_port();
        let mut launch = Command::new(&program);
        launch.arg(script).arg(port.to_string()).args(words).env("PYTHONDONTWRITEBYTECODE", "1");
        let process = launch.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut peer = Self {
            origin: format!("http://127.0.0.1:{port}"),
            process: process.unwrap_or_else(|error| panic!("{}: {error}", program.display())),
        };
        crate::eventually(command, async || {
            assert!(peer.process.try_wait().unwrap().is_none(), "{command} exited as it started");
            tokio::net::TcpStream::connect(("127.0.0.1", port)).await.ok()
        })
        .await;
        peer
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
