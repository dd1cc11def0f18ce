use std::io::{self, ErrorKind, Read};
use std::slice;

use sha2::{Digest, Sha256};

use crate::image::{self, CHUNK, DualSignature, Policy::*, Stage::*};
use crate::refusal::{Half::*, Refusal, Refusal::*};
use crate::signers::{Authority, Release, Vendor};
use crate::store::{
    Entry, Operation, Operation::*, Store, Update, Variable, Variable::*, subtrees,
};

type Outcome = Result<(), Refusal>;

const FORGED: Refusal = Policy { classical: Bad, hash_based: Bad };

/// A store with its PK, one KEK and one vendor.
fn platform() -> (Store, Authority, Authority, Vendor) {
    let mut pk = Authority::new().unwrap();
    let mut kek = Authority::new().unwrap();
    let mut store = Store::new([1; 16], pk.key.clone());
    let vendor = Vendor::new().unwrap();
    append(&mut store, &mut pk, Kek, root(&kek)).unwrap();
    append(&mut store, &mut kek, Db, vendor.key.entry()).unwrap();
    (store, pk, kek, vendor)
}

fn root(authority: &Authority) -> Entry {
    Entry::Root(authority.key.clone())
}

/// Also checks that a refusal changes nothing.
fn send(
    store: &mut Store,
    by: &mut Authority,
    to: Variable,
    how: Operation,
    entries: Vec<Entry>,
) -> Outcome {
    let before = store.clone();
    let outcome = store.apply(&by.sign(store.next_update(to, how, entries)).unwrap());
    assert_eq!(*store == before, outcome.is_err());
    outcome
}

fn append(store: &mut Store, by: &mut Authority, to: Variable, entry: Entry) -> Outcome {
    send(store, by, to, Append, vec![entry])
}

/// The outcomes for a kernel under `Either` and under `Both`.
fn check(store: &Store, image: &[u8], signatures: &[DualSignature]) -> [Outcome; 2] {
    [Either, Both].map(|policy| image::check(store, policy, Kernel, image, signatures))
}

fn kernel(vendor: &mut Vendor, image: &[u8]) -> DualSignature {
    vendor.release(Kernel, image).unwrap().signature
}

#[test]
fn the_pk_updates_everything_and_a_kek_only_db_and_dbx() {
    let (store, mut pk, mut kek, vendor) = platform();
    let mut stranger = Authority::new().unwrap();
    let key = root(&stranger);
    let no = Err(NoAuthority);
    for (variable, entry, by_kek) in
        [(Pk, &key, no), (Kek, &key, no), (Db, &vendor.key.entry(), Ok(())), (Dbx, &key, Ok(()))]
    {
        for (by, expected) in [(&mut pk, Ok(())), (&mut kek, by_kek), (&mut stranger, no)] {
            let outcome = send(&mut store.clone(), by, variable, Replace, vec![entry.clone()]);
            assert_eq!(outcome, expected, "{variable:?}");
        }
    }
}

#[test]
fn updates_apply_once_and_in_order() {
    let (mut store, _, mut kek, _) = platform();
    let empty = store.next_update(Dbx, Replace, vec![]);
    let revoke = Update { counter: 1, entries: vec![Entry::Image([7; 32])], ..empty.clone() };
    let last = Update { counter: u64::MAX, ..empty.clone() };
    let [empty, revoke, last] = [empty, revoke, last].map(|it| kek.sign(it).unwrap());
    assert_eq!(store.apply(&revoke), Err(Counter { expected: 0, actual: 1 }));
    assert_eq!(store.apply(&empty), Ok(()));
    assert_eq!(store.apply(&empty), Err(Counter { expected: 1, actual: 0 }));
    assert_eq!(store.apply(&revoke), Ok(()));
    assert_eq!(store.apply(&empty), Err(Counter { expected: 2, actual: 0 }));
    assert_eq!(store.apply(&last), Err(Counter { expected: 2, actual: u64::MAX }));
    assert!(store.holds(Dbx, &Entry::Image([7; 32])));
}

#[test]
fn an_update_is_bound_to_every_field() {
    let (mut store, mut pk, kek, _) = platform();
    let signed = pk.sign(store.next_update(Dbx, Append, vec![Entry::Image([7; 32])])).unwrap();
    let edits: [fn(&mut Update); 6] = [
        |it| it.variable = Kek,
        |it| it.operation = Replace,
        |it| it.counter += 1,
        |it| it.entries.clear(),
        |it| it.entries = vec![Entry::Image([8; 32])],
        |it| it.entries = vec![Entry::Subtree(vec![7; 32])],
    ];
    for edit in edits {
        let mut edited = signed.clone();
        edit(&mut edited.update);
        assert_eq!(store.apply(&edited), Err(BadSignature), "{:?}", edited.update);
    }

    let mut twin = Store::new([2; 16], pk.key.clone());
    let mut moved = signed.clone();
    assert_eq!(twin.apply(&moved), Err(OtherPlatform));
    moved.update.platform = [2; 16];
    assert_eq!(twin.apply(&moved), Err(BadSignature));

    let mut renamed = signed.clone();
    let mut cut = signed.clone();
    renamed.signer = kek.key;
    cut.signature.truncate(9);
    assert_eq!([renamed, cut].map(|it| store.apply(&it)), [Err(BadSignature); 2]);
    assert_eq!(store.apply(&signed), Ok(()));
}

#[test]
fn a_variable_takes_only_its_own_kind_and_there_is_one_pk() {
    let (mut store, mut pk, kek, vendor) = platform();
    let pair = vendor.key.entry();
    let classical = Entry::Classical(vendor.key.classical);
    for (variable, entry) in [(Pk, root(&kek)), (Kek, classical), (Db, root(&kek)), (Dbx, pair)] {
        assert_eq!(append(&mut store, &mut pk, variable, entry), Err(Contents), "{variable:?}");
    }
    assert_eq!(send(&mut store, &mut pk, Pk, Replace, vec![]), Err(Contents));
}

#[test]
fn a_revoked_kek_or_subtree_signs_no_updates() {
    let (store, mut pk, mut kek, _) = platform();
    let pardon =
        kek.sign(Update { counter: 1, ..store.next_update(Dbx, Replace, vec![]) }).unwrap();
    let subtree = Entry::Subtree(subtrees(&kek.key, &pardon.signature)[0].to_vec());
    for (entry, refusal) in [(root(&kek), RevokedKey), (subtree, RevokedSubtree)] {
        let mut store = store.clone();
        append(&mut store, &mut pk, Dbx, entry).unwrap();
        assert_eq!(store.apply(&pardon), Err(refusal));
        assert_eq!(send(&mut store, &mut kek, Db, Replace, vec![]), Err(refusal));
    }
}

#[test]
fn a_pk_is_revoked_only_by_replacing_it() {
    let (mut store, mut pk, mut kek, _) = platform();
    let mut heir = Authority::new().unwrap();
    let handover = pk.sign(store.next_update(Pk, Replace, vec![root(&heir)])).unwrap();
    assert_eq!(append(&mut store, &mut kek, Dbx, root(&pk)), Err(RevokesPk));
    let subtree = Entry::Subtree(subtrees(&pk.key, &handover.signature)[0].to_vec());
    append(&mut store, &mut kek, Dbx, subtree).unwrap();

    assert_eq!(store.apply(&handover), Ok(()));
    assert_eq!(send(&mut store, &mut pk, Kek, Replace, vec![]), Err(NoAuthority));
    assert_eq!(append(&mut store, &mut heir, Dbx, root(&pk)), Ok(()));
    assert_eq!(send(&mut store, &mut heir, Pk, Replace, vec![root(&pk)]), Err(RevokesPk));
}

#[test]
fn a_chain_stops_at_an_altered_or_misplaced_image() {
    let (store, _, _, mut vendor) = platform();
    let stages = [Firmware, Loader, Kernel];
    let good = stages.map(|stage| vendor.release(stage, &[stage as u8; 2 * CHUNK + 1]).unwrap());
    for policy in [Either, Both] {
        let boot = |chain: &[Release; 3]| {
            let images = chain.each_ref().map(|it| (&it.bytes[..], slice::from_ref(&it.signature)));
            image::check_chain(&store, policy, images)
        };
        assert_eq!(boot(&good), Ok(()));
        for (at, stage) in stages.into_iter().enumerate() {
            let mut chain = good.clone();
            chain[at].bytes[2 * CHUNK] ^= 1;
            assert_eq!(boot(&chain), Err((stage, FORGED)));
            chain[at] = good[(at + 1) % 3].clone();
            assert_eq!(boot(&chain), Err((stage, FORGED)));
        }
    }
}

#[test]
fn an_update_and_an_image_never_share_signed_bytes() {
    let update = platform().0.next_update(Db, Append, vec![]).signed_bytes();
    for stage in [Firmware, Loader, Kernel] {
        assert!(!update.starts_with(&stage.header()));
    }
}

/// Gives short reads, interrupts every other one, and may fail in place of ending.
struct Disk<'a> {
    rest: &'a [u8],
    interrupt: bool,
    end: Option<ErrorKind>,
}

impl Read for Disk<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        assert_eq!(buffer.len(), CHUNK);
        self.interrupt = !self.interrupt;
        match self.end {
            _ if self.interrupt => Err(ErrorKind::Interrupted.into()),
            Some(kind) if self.rest.is_empty() => Err(kind.into()),
            _ => self.rest.read(&mut buffer[..1000]),
        }
    }
}

#[test]
fn one_pass_in_chunks_serves_every_signature() {
    let (store, _, _, mut vendor) = platform();
    let image: Vec<u8> = (0..100_000u32).flat_map(u32::to_be_bytes).collect();
    let signatures = [kernel(&mut vendor, b"another"), kernel(&mut vendor, &image)];
    let broken = ErrorKind::TimedOut;
    for (end, expected) in [(None, Ok(())), (Some(broken), Err(Unreadable(broken)))] {
        let disk = Disk { rest: &image, interrupt: false, end };
        assert_eq!(image::check(&store, Both, Kernel, disk, &signatures), expected);
    }
}

#[test]
fn the_truth_table_of_both_policies() {
    let (store, _, _, mut vendor) = platform();
    let good = kernel(&mut vendor, b"a");
    let bad = kernel(&mut vendor, b"b");
    let missing = DualSignature { classical: None, hash_based: None, ..good.clone() };
    let source = |half| match half {
        Good => good.clone(),
        Bad => bad.clone(),
        Missing => missing.clone(),
    };
    for (classical, hash_based, either, both) in [
        (Good, Good, true, true),
        (Good, Bad, true, false),
        (Good, Missing, true, false),
        (Bad, Good, true, false),
        (Bad, Bad, false, false),
        (Bad, Missing, false, false),
        (Missing, Good, true, false),
        (Missing, Bad, false, false),
        (Missing, Missing, false, false),
    ] {
        let mixed = DualSignature { classical: source(classical).classical, ..source(hash_based) };
        let refusal = Policy { classical, hash_based };
        let expected = [either, both].map(|boots| boots.then_some(()).ok_or(refusal));
        assert_eq!(check(&store, b"a", &[mixed]), expected);
    }
    let malformed = DualSignature { hash_based: Some(vec![]), ..good };
    let refusal = Policy { classical: Good, hash_based: Bad };
    assert_eq!(check(&store, b"a", &[malformed]), [Ok(()), Err(refusal)]);
}

#[test]
fn only_a_whole_pair_in_db_counts() {
    let (mut store, _, mut kek, mut vendor) = platform();
    let mut other = Vendor::new().unwrap();
    let mut ours = kernel(&mut vendor, b"a");
    let mut theirs = kernel(&mut other, b"a");
    assert_eq!(check(&store, b"a", &[]), [Err(NotInDb); 2]);
    assert_eq!(check(&store, b"a", slice::from_ref(&theirs)), [Err(NotInDb); 2]);
    assert_eq!(check(&store, b"a", &[theirs.clone(), ours.clone()]), [Ok(()); 2]);

    append(&mut store, &mut kek, Db, other.key.entry()).unwrap();
    let mut spliced = DualSignature { classical: theirs.classical, ..ours.clone() };
    spliced.key.classical = other.key.classical;
    assert_eq!(check(&store, b"a", &[spliced]), [Err(NotInDb); 2]);
    ours.classical = None;
    theirs.hash_based = None;
    let refusal = Policy { classical: Good, hash_based: Missing };
    assert_eq!(check(&store, b"a", &[ours, theirs]), [Ok(()), Err(refusal)]);
}

#[test]
fn dbx_wins_over_another_good_signature() {
    let (store, _, mut kek, mut vendor) = platform();
    let mut other = Vendor::new().unwrap();
    let good = kernel(&mut vendor, b"a");
    let unrelated = [kernel(&mut vendor, b"b")];
    let revoked = other.release(Kernel, b"a").unwrap();
    for (entry, refusal) in [
        (Entry::Image(Sha256::digest(b"a").into()), RevokedImage),
        (Entry::Root(other.key.hash_based.clone()), RevokedKey),
        (Entry::Classical(other.key.classical), RevokedKey),
        (revoked.subtree().unwrap(), RevokedSubtree),
    ] {
        let mut store = store.clone();
        let mut signatures = [good.clone(), revoked.signature.clone()];
        append(&mut store, &mut kek, Dbx, entry).unwrap();
        assert_eq!(check(&store, b"a", &signatures), [Err(refusal); 2]);
        signatures.reverse();
        assert_eq!(check(&store, b"a", &signatures), [Err(refusal); 2]);
        assert_eq!(check(&store, b"b", &unrelated), [Ok(()); 2]);
    }
}

#[test]
fn a_subtree_is_revoked_alone_and_a_root_with_all_of_them() {
    let (mut store, _, mut kek, mut vendor) = platform();
    let before = kernel(&mut vendor, b"a");
    vendor.leave_subtree().unwrap();
    let leaked = vendor.release(Kernel, b"a").unwrap();
    let neighbour = kernel(&mut vendor, b"a");
    vendor.leave_subtree().unwrap();
    let after = kernel(&mut vendor, b"a");
    let stripped = DualSignature { hash_based: None, ..neighbour.clone() };

    append(&mut store, &mut kek, Dbx, leaked.subtree().unwrap()).unwrap();
    let cases = [
        (before, [Ok(()); 2]),
        (leaked.signature, [Err(RevokedSubtree); 2]),
        (neighbour, [Err(RevokedSubtree); 2]),
        (after, [Ok(()); 2]),
        // The price of `Either`: the Ed25519 half names no subtree.
        (stripped, [Ok(()), Err(Policy { classical: Good, hash_based: Missing })]),
    ];
    for (signature, expected) in &cases {
        assert_eq!(check(&store, b"a", slice::from_ref(signature)), *expected);
    }
    append(&mut store, &mut kek, Dbx, Entry::Root(vendor.key.hash_based)).unwrap();
    for (signature, _) in cases {
        assert_eq!(check(&store, b"a", &[signature]), [Err(RevokedKey); 2]);
    }
}
