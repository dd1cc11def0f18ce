//! Signing from the command line with a replica, as docs/replicas.md shows it.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cluster::{BACKUPS, Cluster, outcome};
use crate::{SET, documented};

/// A server, and the key `keys/release` as the manual's first steps leave it.
fn prepared() -> Cluster {
    let cluster = Cluster::start();
    cluster.run(&format!("keygen --params {SET} keys/release")).unwrap();
    outcome(&mut cluster.shell(documented("winterleaf postgres import"))).unwrap();
    std::fs::write(cluster.path("file"), "firmware").unwrap();
    cluster
}

struct Pipeline {
    cluster: Cluster,
    jobs: AtomicUsize,
    indices: Mutex<Vec<u64>>,
}

impl Pipeline {
    /// Runs the manual's job in a directory of its own.
    fn job(&self) -> Result<(), String> {
        let dir = self.cluster.path(&format!("job-{}", self.jobs.fetch_add(1, Relaxed)));
        std::fs::create_dir(&dir).unwrap();
        std::fs::write(dir.join("firmware.bin"), dir.to_str().unwrap()).unwrap();
        let secret = std::fs::read_to_string(self.cluster.path("replica.txt")).unwrap();
        let mut job = self.cluster.shell(documented("set -eu"));
        let output = outcome(job.current_dir(dir).env("SIGNING_REPLICA", secret))?;
        let index = output.rsplit_once("index ").unwrap().1.trim_end_matches([')', '\n']);
        self.indices.lock().unwrap().push(index.parse().unwrap());
        Ok(())
    }

    /// Runs `rounds` times 8 jobs, 8 at a time, while `meanwhile` happens. Returns their errors.
    fn run(&self, rounds: usize, meanwhile: impl FnOnce(&Cluster)) -> Vec<String> {
        std::thread::scope(|scope| {
            let runner = || Vec::from_iter((0..rounds).filter_map(|_| self.job().err()));
            let runners = [(); 8].map(|()| scope.spawn(runner));
            meanwhile(&self.cluster);
            runners.map(|runner| runner.join().unwrap()).concat()
        })
    }

    #[track_caller]
    fn all_sign(&self, rounds: usize) {
        assert_eq!(self.run(rounds, |_| {}), [""; 0]);
    }

    #[track_caller]
    fn all_are_stopped(&self) {
        let errors = self.run(1, |_| {});
        assert!(
            errors.len() == 8 && errors.iter().all(|it| it.contains("postgres retire")),
            "{errors:?}"
        );
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn jobs_on_fresh_copies_repeat_no_index_whatever_happens_to_the_server() {
    let pipeline = Pipeline { cluster: prepared(), jobs: 0.into(), indices: Mutex::default() };
    let cluster = &pipeline.cluster;
    pipeline.all_sign(5);
    assert!(cluster.run("postgres status --key replica").unwrap().contains("unused    40..400\n"));
    assert_eq!(pipeline.run(5, Cluster::restart), [""; 0]);

    pipeline.run(2, Cluster::crash);
    pipeline.all_are_stopped();
    cluster.run("postgres resume --key replica").unwrap();

    for backup in &BACKUPS {
        (backup.take)(cluster);
        pipeline.all_sign(2);
        (backup.restore)(cluster);
        if backup.is_noticed {
            pipeline.all_are_stopped();
            cluster.run("postgres retire --key replica").unwrap();
        } else {
            cluster.run("postgres retire --all --key replica").unwrap();
        }
        cluster.run("postgres import --key keys/release --count 50").unwrap();
    }
    pipeline.all_sign(1);

    let indices = pipeline.indices.into_inner().unwrap();
    assert!(indices.len() >= 200, "{}", indices.len());
    assert_eq!(HashSet::<&u64>::from_iter(&indices).len(), indices.len());
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_replica_signs_certifies_and_counts_and_is_never_exhausted() {
    let cluster = prepared();
    let without_address =
        |line: &str| outcome(cluster.winterleaf(line).env_remove("WINTERLEAF_DATABASE"));
    let certify = "certificate new --key replica --subject CN=A --output crt";
    for line in ["sign --key replica file", certify, "split --key replica --count all new"] {
        let error = without_address(line).unwrap_err();
        assert!(error.contains("is a replica") && !error.contains("exhausted"), "{error}");
    }
    assert!(
        without_address("info replica")
            .unwrap()
            .contains("replica     its indices are in a database")
    );
    assert!(without_address("info --json replica").unwrap().contains(r#""remaining":null"#));

    without_address(&format!("sign --database {} --key replica file", cluster.address())).unwrap();
    cluster.run(certify).unwrap();
    assert!(cluster.run("certificate verify --self-signed crt").unwrap().contains("index 1)"));
    assert!(cluster.run("info replica").unwrap().contains("remaining   398\nunused      2..400\n"));

    // The variable does not divert a key that has indices of its own.
    cluster.run("sign --key keys/release file").unwrap();
    assert!(
        cluster.run("verify --public-key replica/public.pem file").unwrap().contains("index 400)")
    );

    assert_eq!(cluster.run("postgres retire --all --key replica").unwrap(), "retired: 2..400\n");
    assert!(
        cluster.run("sign --key replica file").unwrap_err().contains("winterleaf postgres import")
    );
    assert_eq!(
        cluster.run("postgres import --key keys/release --count all").unwrap(),
        "moved 623 indices to the database: 401..1024\nkeys/release has 0 left\n"
    );
    assert_eq!(
        cluster.run("postgres status --key replica").unwrap(),
        "imported  0..400, 401..1024\nunused    401..1024\ndoubtful  none\n"
    );
    cluster.run("postgres resume --by-itself on --key replica").unwrap();
    cluster.crash();
    cluster.run("sign --key replica file").unwrap();
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_read_only_replica_signs() {
    let cluster = prepared();
    // Permissions would not stop root, but a mount in a namespace of the job's own does.
    let job = "unshare --mount --map-root-user sh -ec '
        mount --bind -o ro \"$0\"/replica \"$0\"/replica
        echo image | winterleaf sign --key \"$0\"/replica --output - - | wc -c' \"$DIR\"";
    let readable = tempfile::tempdir().unwrap();
    outcome(
        cluster
            .shell("cp -r replica \"$DIR\"; rm -r \"$DIR\"/replica/cache")
            .env("DIR", readable.path()),
    )
    .unwrap();
    let output = outcome(cluster.shell(job).current_dir(&readable).env("DIR", readable.path()));
    assert!(output.unwrap().trim().parse::<usize>().unwrap() > 1000);
    assert_eq!(readable.path().join("replica").read_dir().unwrap().count(), 3);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn an_import_loses_nothing_to_a_slow_disk_or_a_kill() {
    let cluster = prepared();
    let import = "winterleaf postgres import --key keys/release --count 10";
    let under_strace = |fault: &str| {
        outcome(
            &mut cluster
                .shell(&format!("strace -o /dev/null -e inject=fdatasync:{fault} {import}")),
        )
    };
    // This delay is longer than the server lets a transaction of ours be idle.
    under_strace("delay_enter=3s:when=1").unwrap();
    for sync in 1..=8 {
        under_strace(&format!("signal=KILL:when={sync}")).unwrap_err();
        outcome(&mut cluster.shell(import)).unwrap();
    }
    let id = winterleaf::store::KeyDir::new(cluster.path("keys/release")).unwrap().info().unwrap();
    let unused = cluster.connect().holdings(id.key_id).unwrap().unused;
    let all = unused.into_iter().chain(id.unused).flatten();
    assert_eq!((Vec::from_iter(all), id.unfinished_moves), (Vec::from_iter(0..1024), vec![]));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn jobs_that_share_a_replica_each_get_a_whole_record() {
    let cluster = prepared();
    let records = |dir: &str| -> Vec<serde_json::Value> {
        serde_json::from_str(&cluster.run(&format!("log --json {dir}")).unwrap()).unwrap()
    };
    std::thread::scope(|scope| {
        for job in 0..8 {
            let cluster = &cluster;
            let line = format!("sign --key replica --output {job}.sig file");
            scope.spawn(move || cluster.run(&line).unwrap());
        }
    });
    let indices = records("replica").into_iter().map(|record| record["index"].as_u64().unwrap());
    assert_eq!(HashSet::<u64>::from_iter(indices), HashSet::from_iter(0..8));

    cluster.crash();
    cluster.run("postgres resume --key keys/release").unwrap();
    cluster.run("postgres retire --all --key keys/release").unwrap();
    let [import, resume, retire] = &records("keys/release")[..] else { panic!("three records") };
    assert_eq!(import["indices"], serde_json::json!([[0, 400]]));
    assert_eq!(resume["unused"], serde_json::json!([[8, 400]]));
    assert_eq!(retire["given_up"], resume["unused"]);
}
