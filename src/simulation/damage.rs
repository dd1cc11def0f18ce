//! Every one-byte change, and every truncation, of each file of a key.

use super::crashes::Life;
use super::machine::{Loss, Machine};
use super::user::{KEY, delete, is_seal};

#[test]
fn no_damage_to_one_file_brings_an_index_back() {
    let machine = Machine::default();
    let mut life = Life::new(true);
    life.live(&machine);
    let own = machine.dir(KEY).info().unwrap().witness.unwrap();
    delete(&machine, "/safe");
    // This copy of the machine lacks the history of its files, which makes it cheap to fork.
    let small = machine.after(Loss::NOTHING);
    let mut files = small.files();
    files.retain(|(path, bytes)| {
        !bytes.is_empty() && !is_seal(path) && (path.starts_with(KEY) || *path == own)
    });
    assert_eq!(files.len(), 4, "the cache, the ledger, the secret and the witness");

    for (path, whole) in files {
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1 << (at % 8);
            for (damaged, one_slot) in [(&changed[..], true), (&whole[..at], at >= 4096)] {
                let machine = small.fork();
                let mut life = life.clone();
                machine.state().put(&path, damaged);
                // The cache is built again, and one slot of two is enough.
                let opens = path.ends_with("level-0") || (one_slot && whole.len() == 8192);
                if opens && (whole.len() < 8192 || at % 4096 < 200) {
                    life.sign(&machine, KEY, 1, 1);
                    assert!(matches!(life.released[9..], [7 | 8]), "{path:?}, byte {at}");
                }
                let lost = life.audit(&machine, false).unwrap();
                // The safe is not on this machine, and its four indices count as lost.
                assert!(!opens || lost <= 4 + 1, "{path:?}, byte {at}: {lost} lost");
                assert!(!path.ends_with("secret") || life.open(&machine, KEY, 1).is_err());
            }
        }
    }
}
