//! Rowcall's own servers, as real processes in a project's folder.

use crate::{ADMIN_KEY, Postgres, Process, Project, Redis, free_port};

/// `rowcall serve` or `rowcall coordinator`.
pub struct Server {
    pub process: Process,
    pub port: u16,
    line: String,
}

impl Server {
    /// `line` is the command without `--listen`. Returns once it listens.
    pub fn start(project: &Project, line: &str) -> Self {
        let port = free_port();
        let line = format!("{line} --listen 127.0.0.1:{port}");
        Self { process: Self::listening(project, &line), port, line }
    }

    /// Starts it again on the same port, after killing it if it still runs.
    pub fn restart(&mut self, project: &Project) {
        self.process.kill();
        self.process = Self::listening(project, &self.line);
    }

    fn listening(project: &Project, line: &str) -> Process {
        let process = Process::spawn(project.command(line).env("ROWCALL_TOKEN", ADMIN_KEY));
        process.wait_until("the server listens", || process.stderr().contains("Listening on"));
        process
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Makes the project's commands use this server, with the administrator's key.
    pub fn adopt(&self, project: &mut Project) {
        project.set_env("ROWCALL_SERVER", &self.url());
        project.set_env("ROWCALL_TOKEN", ADMIN_KEY);
    }
}

/// Fields are dropped in order, so Rowcall's processes go before their servers.
pub struct Cluster {
    pub workers: Vec<Process>,
    pub coordinators: Vec<Server>,
    pub redis: Redis,
    pub postgres: Postgres,
    /// What processes that start from now on are given.
    pub redis_url: String,
    pub database_url: String,
}

impl Cluster {
    /// One coordinator, which the project's commands then use, and `workers` workers.
    pub fn start(project: &mut Project, workers: usize) -> Self {
        Self::on(Redis::start(), Postgres::start()).with(project, workers)
    }

    /// No process of Rowcall's yet.
    pub fn on(redis: Redis, postgres: Postgres) -> Self {
        let (redis_url, database_url) = (redis.url(), postgres.url());
        Self { workers: Vec::new(), coordinators: Vec::new(), redis, postgres, redis_url, database_url }
    }

    /// Returns once the coordinator has greeted every worker.
    #[must_use]
    pub fn with(mut self, project: &mut Project, workers: usize) -> Self {
        self.add_coordinator(project);
        self.coordinators[0].adopt(project);
        (0..workers).for_each(|_| self.add_worker(project, ""));
        let log = &self.coordinators[0].process;
        log.wait_until("the workers are ready", || log.stderr().matches("a worker is ready").count() >= workers);
        self
    }

    pub fn add_coordinator(&mut self, project: &Project) {
        let line = format!("coordinator --database {} --redis {}", self.database_url, self.redis_url);
        self.coordinators.push(Server::start(project, &line));
    }

    pub fn add_worker(&mut self, project: &Project, flags: &str) {
        let (redis, coordinator) = (&self.redis_url, self.coordinators[0].url());
        let worker = project.start(&format!("worker --redis {redis} --coordinator {coordinator} {flags}"));
        worker.wait_until("the worker has started", || worker.stderr().contains("the worker has started"));
        self.workers.push(worker);
    }
}
