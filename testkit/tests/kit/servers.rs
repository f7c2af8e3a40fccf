use std::net::TcpStream;
use std::process::Command;

use rowcall_testkit::{Certificates, Postgres, Process, Redis, Seaweed, Sentinel, eventually, python};

#[test]
fn redis_restarts_with_what_it_last_saved() {
    let mut redis = Redis::start();
    redis.command(&["SET", "key", "saved"]);
    redis.save();
    redis.command(&["SET", "key", "lost"]);
    redis.restart();
    assert_eq!(redis.command(&["GET", "key"]), "saved");
    redis.flush();
    assert_eq!(redis.command(&["DBSIZE"]), "0");
}

#[test]
fn valkey_is_valkey() {
    assert!(Redis::start_valkey().command(&["INFO", "server"]).contains("valkey_version"));
}

#[test]
fn redis_with_tls_has_no_plain_port() {
    let redis = Redis::start_tls(&Certificates::generate());
    assert_eq!(redis.command(&["CONFIG", "GET", "port"]), "port\n0");
}

#[test]
fn the_sentinel_promotes_the_replica() {
    let sentinel = Sentinel::start();
    let first = sentinel.master().port();
    sentinel.kill_master();
    eventually("another master", || sentinel.master().port() != first);
    assert_eq!(sentinel.master().command(&["SET", "key", "value"]), "OK");
}

#[test]
fn postgres_keeps_commits_over_a_crash() {
    let mut postgres = Postgres::start();
    postgres.query("CREATE TABLE kept AS SELECT 1 AS id, '이름' AS name");
    postgres.stop();
    assert!(TcpStream::connect(("127.0.0.1", postgres.port())).is_err());
    postgres.restart();
    assert_eq!(postgres.query("SELECT * FROM kept"), "1|이름");
}

#[test]
fn postgres_with_tls_takes_nothing_else() {
    let certificates = Certificates::generate();
    let postgres = Postgres::start_tls(&certificates);
    let connect = |url: &str| {
        Process::spawn(Command::new("psql").args([url, "-c", "SELECT 1"]).env("PGSSLROOTCERT", certificates.ca()))
            .wait()
    };
    assert_eq!(connect(&postgres.url()), 0);
    assert_ne!(connect(&postgres.url().replace("verify-full", "disable")), 0);
}

#[test]
fn seaweed_takes_signed_objects_and_counts_them() {
    let seaweed = Seaweed::start();
    assert_eq!((seaweed.url().as_str(), seaweed.objects()), ("s3://rowcall/files", 0));
    // pyarrow's S3 client is Amazon's own.
    let script = "import os, pyarrow.fs\n\
        s3 = pyarrow.fs.S3FileSystem(endpoint_override=os.environ['AWS_ENDPOINT'], region=os.environ['AWS_REGION'],\n\
            access_key=os.environ['AWS_ACCESS_KEY_ID'], secret_key=os.environ['AWS_SECRET_ACCESS_KEY'])\n\
        for name in ['a', '한 글/b', '한 글/c/d']:\n \
            with s3.open_output_stream('rowcall/files/' + name) as file: file.write(name.encode())\n\
        print(s3.open_input_stream('rowcall/files/한 글/b').read().decode())";
    let mut python = Command::new(python());
    python.args(["-c", script]).env_clear().envs(seaweed.env()).env("AWS_EC2_METADATA_DISABLED", "true");
    let python = Process::spawn(&mut python);
    assert_eq!((python.wait(), python.stdout().as_str(), seaweed.objects()), (0, "한 글/b\n", 3));
}
