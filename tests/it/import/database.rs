//! Importing from a MariaDB that each test starts for itself on loopback.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use super::{MOMENT, START, sample, sample_table};
use crate::common::{Project, assert_contains, names_in, wait_until};

/// It has every character that means something in XML, SQL, a shell or the client's options.
const PASSWORD: &str = r#"s3 #cret"\n'&<$x;="#;

struct Database {
    server: Child,
    folder: Project,
    port: u16,
}

impl Database {
    /// It holds the sample's tables, and has a user who may only read them.
    fn start() -> Database {
        let (folder, port) = (Project::new(), free_port());
        let option = |name: &str, file: &str| format!("--{name}={}", folder.path(file).display());
        let user = format!(
            "--user={}",
            String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap().trim()
        );
        let common = [
            "--no-defaults",
            &option("datadir", "data"),
            &option("tmpdir", ""),
            &user,
            "--innodb-log-file-size=4M",
        ]
        .map(String::from);
        let installed = Command::new("mariadb-install-db")
            .args(&common)
            .args(["--skip-test-db", "--auth-root-authentication-method=normal"])
            .output()
            .expect("MariaDB is installed");
        assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
        let server = Command::new("/usr/sbin/mariadbd")
            .args(&common)
            .args([
                option("socket", "socket"),
                option("pid-file", "pid"),
                option("general-log-file", "queries.log"),
            ])
            .args(["--bind-address=127.0.0.1", &format!("--port={port}"), "--skip-name-resolve"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let database = Database { server, folder, port };
        wait_until(|| database.try_sql("select 1"));
        let mut script = "create database project; use project;".to_owned();
        for name in ["app", "app_version", "host", "workunit", "result"] {
            let table = sample_table(name).with_column("domain_name", "private");
            let kind = |at: usize| match table.column(&table.titles[at]) {
                cells if cells.iter().all(|cell| cell.parse::<i32>().is_ok()) => "integer",
                cells if cells.iter().all(|cell| cell.parse::<f64>().is_ok()) => "double",
                _ => "varchar(254)",
            };
            let columns = Vec::from_iter(
                table.titles.iter().enumerate().map(|(at, title)| format!("{title} {}", kind(at))),
            );
            let rows = Vec::from_iter(table.rows.iter().map(|row| format!("('{}')", row.join("','"))));
            script += &format!(
                "create table {name} ({}, primary key (id)); insert into {name} values {};",
                columns.join(","),
                rows.join(",")
            );
        }
        let password = PASSWORD.replace('\\', r"\\").replace('\'', r"\'");
        script += &format!(
            "create user reader@'127.0.0.1' identified by '{password}'; grant select on project.* to reader@'127.0.0.1';
             set global general_log = 1;"
        );
        assert!(database.try_sql(&script));
        database
    }

    fn try_sql(&self, statements: &str) -> bool {
        let socket = format!("--socket={}", self.folder.path("socket").display());
        let mut client = Command::new("mysql");
        client.args(["--no-defaults", "--user=root", &socket]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut client = client.stderr(Stdio::null()).spawn().unwrap();
        let is_written = client.stdin.take().unwrap().write_all(statements.as_bytes()).is_ok();
        client.wait().unwrap().success() && is_written
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A project's folder with the sample's settings, whose database is at this port.
fn live(port: u16, password: &str) -> Project {
    let password = password.replace('&', "&amp;").replace('<', "&lt;");
    let login = format!(
        "<config><db_host>127.0.0.1:{port}</db_host><db_name>project</db_name><db_user>reader</db_user><db_passwd>{password}</db_passwd>"
    );
    Project::new().file("dumps/config.xml", sample().read("dumps/config.xml").replace("<config>", &login))
}

#[test]
#[ignore = "starts a MariaDB"]
fn the_database_gives_the_same_studies_as_its_dumps_and_is_only_read() {
    let database = Database::start();
    let (project, start, moment) = (live(database.port, PASSWORD), START.to_string(), MOMENT.to_string());
    assert_eq!(project.import(&["--from", &start]), sample().import(&[]));
    assert_eq!(project.import(&["--at", &moment]), sample().import(&["--at", &moment]));

    let now = project.import(&[]);
    assert_contains(&now["scenario.ron"], "A forecast from 2026-03-10 0");
    assert_contains(&now["past.ron"], "observed");
    let cell = project.study(&["--replications", "1", "--set", "arrivals_until=0s"]);
    assert!(
        cell["forecasts"].as_array().unwrap().iter().any(|it| it["batch"] == "5" && it["median"].is_f64())
    );

    let log = database.folder.read("queries.log");
    let statements = Vec::from_iter(log.lines().filter_map(|line| Some(line.split_once(" Query\t")?.1)));
    let is_reading = |statement: &&str| {
        ["select ", "set session ", "start transaction "].iter().any(|it| statement.starts_with(it))
    };
    assert!(
        statements.len() > 20 && statements.iter().all(is_reading) && !log.contains("domain_name"),
        "{log}"
    );
}

#[test]
#[ignore = "starts a MariaDB"]
fn archives_beside_the_database_are_read_even_while_one_is_being_written() {
    let database = Database::start();
    assert!(database.try_sql(
        "delete from project.workunit where id <= 200; delete from project.result where workunitid <= 200"
    ));
    let project = live(database.port, PASSWORD);
    for (table, id, name, element) in [
        ("workunit", "id", "wu_archive", "workunit_archive"),
        ("result", "workunitid", "result_archive", "result_archive"),
    ] {
        let archive = sample_table(table).edit(|row| row.get(id) <= 200.0).archive(element);
        project.write(&format!("dumps/archives/{name}_{START}.xml"), archive.replace("</archive>\n", ""));
    }
    let (study, whole) = (project.import(&["--from", &START.to_string()]), sample().import(&[]));
    assert_contains(&study["scenario.ron"], "the newest archive of `result` is not whole");
    assert!(study.iter().all(|(name, text)| name == "scenario.ron" || *text == whole[name]));
}

#[test]
#[ignore = "starts a MariaDB"]
fn a_refused_login_a_missing_table_and_a_closed_port_each_get_their_error() {
    let database = Database::start();
    let error = live(database.port, "wrong-word").refusal(&[]);
    assert_contains(
        &error,
        "cannot read the database `project`: ERROR 1045 (28000): Access denied for user 'reader'",
    );
    assert!(!error.contains("wrong-word"));
    // The client's own message holds the name of the user, which here is the password too.
    assert!(!live(database.port, "reader").refusal(&[]).contains("reader"));
    assert!(database.try_sql("update project.result set outcome = 9 where id = 5"));
    assert_contains(&live(database.port, PASSWORD).refusal(&[]), "in row 5 of `result`, `outcome` must be");
    assert!(database.try_sql("drop table project.workunit"));
    assert_contains(&live(database.port, PASSWORD).refusal(&[]), "it has no table `workunit`");
    assert_contains(&live(free_port(), PASSWORD).refusal(&[]), "Can't connect");
}

#[cfg(unix)]
#[test]
fn the_client_gets_the_password_on_its_input_alone() {
    use std::os::unix::fs::PermissionsExt;
    let client = "#!/bin/sh\necho \"$@\" > arguments; export -p > environment\nwhile read -r line; do echo \"$line\"; done > input\n\
                  echo 'ERROR: hunter2 is wrong' >&2; exit 1\n";
    let project = live(free_port(), "hunter2");
    let import = || {
        let output = project
            .command(&["import", "boinc", "dumps", "study"])
            .env("PATH", project.path("bin"))
            .output()
            .unwrap();
        assert_eq!((output.status.code(), names_in(project.path("study"))), (Some(2), Vec::new()));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_contains(&import(), "`mysql` could not be started");
    project.write("bin/mysql", client);
    fs::set_permissions(project.path("bin/mysql"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_contains(&import(), "ERROR: … is wrong");
    assert_contains(&project.read("input"), "password=\"hunter2\"");
    assert!(
        !project.read("arguments").contains("hunter2") && !project.read("environment").contains("hunter2")
    );
}
