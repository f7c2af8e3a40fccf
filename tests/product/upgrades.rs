//! Stores that earlier versions wrote.

use rowcall_testkit::{Cluster, Postgres, Project, Provider, Redis, check_books};

use crate::{RUN, project, python};

const VERSION_1: &str =
    concat!(include_str!("../../coordinator/migrations/0001.sql"), include_str!("stores/version-1.sql"));

fn goes_on(project: &Project, provider: &Provider) {
    assert_eq!(project.status()["succeeded"], 3);
    project.run(&format!("{RUN} --budget 5")).exits(0).says("Going on");
    project.assert_echoes("out.csv", 5);
    assert_eq!((provider.count(), check_books(project)), (2, 5.0));
}

#[test]
fn a_run_of_version_1_goes_on_in_sqlite() {
    let provider = Provider::echo();
    let project = project(&provider, 5, "");
    project.write("old.sql", VERSION_1);
    python(
        &project,
        "import os, sqlite3; os.mkdir('data'); sqlite3.connect('data/rowcall.db').executescript(open('old.sql').read())",
    );
    goes_on(&project, &provider);
}

#[test]
fn a_run_of_version_1_goes_on_in_postgres() {
    let (provider, postgres) = (Provider::echo(), Postgres::start());
    postgres.query(&VERSION_1.replace("BLOB", "BYTEA").replace(",X'", ",'\\x"));
    let mut project = project(&provider, 5, "");
    let _cluster = Cluster::on(Redis::start(), postgres).with(&mut project, 1);
    goes_on(&project, &provider);
}
