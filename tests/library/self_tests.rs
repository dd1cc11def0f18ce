//! No key is made or opened over a hash that computes something else than it names.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use winterleaf::hash::{Batch, Counting, FromDigest, Hash, HashFunction};
use winterleaf::ledger::{KeyId, NewKey};
use winterleaf::store::MemoryLedger;
use winterleaf::tweak::{Chain, Position, Prefix, Suite, TreeId, TweakableHash};
use winterleaf::{Error, HashError, Options, Params, ParamsError, Result, lms, xmss};

use crate::ledgers::Scripted;
use crate::util::{SMALL, params};

/// A way in which an engine can be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    None,
    OtherFunction,
    /// The same bit is flipped in every digest.
    LastByte,
    /// It is wrong where the padding needs a block of its own.
    Padding,
    LongMessage,
    /// It drops what is left over from earlier calls when it is given more than a block.
    Buffering,
    OneContext,
    Clone,
    CloneFrom,
    BatchSwapsRows,
    BatchIgnoresStart,
    /// It clears an output before it has read the input, which may lie in the same place.
    BatchNotInPlace,
    BatchOfAtMost32,
    BatchOfShortRows,
    /// This call of `finish` fails.
    Fails(u64),
}

/// Each defect, and the words with which the error must point to it.
const DEFECTS: [(Defect, &str); 11] = [
    (Defect::OtherFunction, "whole message"),
    (Defect::LastByte, "whole message"),
    (Defect::Padding, "whole message"),
    (Defect::LongMessage, "whole message"),
    (Defect::Buffering, "`Hash::update`"),
    (Defect::OneContext, "at once"),
    (Defect::Clone, "`clone`"),
    (Defect::CloneFrom, "`clone_from`"),
    (Defect::BatchSwapsRows, "`Hash::batch`"),
    (Defect::BatchIgnoresStart, "start state"),
    (Defect::BatchNotInPlace, "`Hash::batch`"),
];

/// It collects each message, and hashes it at the end.
struct Engine<const BATCHED: bool> {
    function: HashFunction,
    defect: Defect,
    /// The message, if the engine has room for only one.
    context: Mutex<Vec<u8>>,
    digests: AtomicU64,
}

struct State {
    message: Vec<u8>,
    defect: Defect,
}

impl Clone for State {
    fn clone(&self) -> Self {
        let message = if self.defect == Defect::Clone { Vec::new() } else { self.message.clone() };
        Self { message, defect: self.defect }
    }

    fn clone_from(&mut self, source: &Self) {
        if self.defect != Defect::CloneFrom {
            self.message.clone_from(&source.message);
        }
    }
}

impl<const BATCHED: bool> Engine<BATCHED> {
    fn new(function: HashFunction, defect: Defect) -> Self {
        Self { function, defect, context: Mutex::default(), digests: AtomicU64::new(0) }
    }

    fn block_len(&self) -> usize {
        match self.function {
            HashFunction::Sha512 => 128,
            HashFunction::Shake128 => 168,
            HashFunction::Shake256 => 136,
            _ => 64,
        }
    }

    fn digest(&self, message: &[u8], digest: &mut [u8]) -> Result<(), HashError> {
        let function = match (self.defect, self.function) {
            (Defect::OtherFunction, HashFunction::Shake256) => HashFunction::Shake128,
            (Defect::OtherFunction, _) => HashFunction::Shake256,
            (_, function) => function,
        };
        let mut state = function.start()?;
        function.update(&mut state, message)?;
        function.finish(&mut state, digest)?;
        let wrong = match self.defect {
            Defect::LastByte => true,
            Defect::Padding => (message.len() + 1).is_multiple_of(self.block_len()),
            Defect::LongMessage => message.len() > 2048,
            _ => false,
        };
        digest[digest.len() - 1] ^= u8::from(wrong);
        Ok(())
    }
}

impl<const BATCHED: bool> Hash for Engine<BATCHED> {
    type State = State;
    const BATCHED: bool = BATCHED;

    fn function(&self) -> HashFunction {
        self.function
    }

    fn start(&self) -> Result<State, HashError> {
        self.context.lock().unwrap().clear();
        Ok(State { message: Vec::new(), defect: self.defect })
    }

    fn update(&self, state: &mut State, bytes: &[u8]) -> Result<(), HashError> {
        if self.defect == Defect::Buffering && bytes.len() > self.block_len() {
            state.message.truncate(state.message.len() / self.block_len() * self.block_len());
        }
        state.message.extend(bytes);
        self.context.lock().unwrap().extend(bytes);
        Ok(())
    }

    fn finish(&self, state: &mut State, digest: &mut [u8]) -> Result<(), HashError> {
        if self.defect == Defect::Fails(self.digests.fetch_add(1, Relaxed)) {
            return Err(HashError(7));
        }
        if self.defect == Defect::OneContext {
            return self.digest(&self.context.lock().unwrap(), digest);
        }
        self.digest(&state.message, digest)
    }

    fn batch(&self, start: Option<&State>, mut batch: Batch<'_>) -> Result<(), HashError> {
        let start = start.filter(|_| self.defect != Defect::BatchIgnoresStart);
        let prefix = start.map_or(&[][..], |state| &state.message);
        let mut messages = Vec::new();
        for row in 0..batch.rows() {
            if self.defect == Defect::BatchNotInPlace {
                batch.output(row).fill(0);
            }
            messages.push([prefix, batch.input(row)].concat());
        }
        match self.defect {
            Defect::BatchSwapsRows => messages.reverse(),
            Defect::BatchOfAtMost32 => messages.truncate(32),
            Defect::BatchOfShortRows => messages.iter_mut().for_each(|it| it.truncate(255)),
            _ => {}
        }
        for (row, message) in messages.iter().enumerate() {
            self.digest(message, batch.output(row))?;
        }
        Ok(())
    }
}

/// The part of the hash that the error blames.
#[track_caller]
fn blamed<T>(result: Result<T>) -> &'static str {
    match result.err() {
        Some(Error::Params(ParamsError::WrongAnswer { part, .. })) => part,
        other => panic!("not a wrong answer: {other:?}"),
    }
}

fn never_stored(_: NewKey<'_>) -> Result<MemoryLedger> {
    panic!("a key was stored")
}

/// Makes a key over the built-in hash, and returns its id and its secret.
fn stored_key(name: &str) -> (KeyId, Vec<u8>) {
    let mut stored = None;
    let store = |new: NewKey<'_>| {
        stored = Some((new.key_id(), new.secret().to_vec()));
        Ok(MemoryLedger::new(new))
    };
    winterleaf::Signer::generate(params(name), Options::new(), store).unwrap();
    stored.unwrap()
}

#[test]
fn each_defect_is_found_in_each_standard_function() {
    use HashFunction::{Sha256, Sha512, Shake128, Shake256};
    let lens = [
        (Sha256, 16),
        (Sha256, 24),
        (Sha256, 32),
        (Sha512, 64),
        (Shake128, 32),
        (Shake256, 24),
        (Shake256, 64),
    ];
    for (function, len) in lens {
        function.self_test(len).unwrap();
        Engine::<false>::new(function, Defect::None).self_test(len).unwrap();
        Engine::<true>::new(function, Defect::None).self_test(len).unwrap();
        for (defect, words) in DEFECTS {
            let narrow = blamed(Engine::<false>::new(function, defect).self_test(len));
            assert!(narrow.contains(words), "{function:?}, {defect:?}: {narrow}");
            assert_eq!(blamed(Engine::<true>::new(function, defect).self_test(len)), narrow);
        }
        // Only a batched hash is given so many rows, or such long ones.
        for defect in [Defect::BatchOfAtMost32, Defect::BatchOfShortRows] {
            assert_eq!(
                blamed(Engine::<true>::new(function, defect).self_test(len)),
                "`Hash::batch`"
            );
            Engine::<false>::new(function, defect).self_test(len).unwrap();
        }
    }
}

#[test]
fn a_length_that_no_digest_has_is_refused() {
    for (function, len) in
        [(HashFunction::Sha256, 0), (HashFunction::Sha256, 33), (HashFunction::Shake256, 65)]
    {
        assert!(matches!(function.self_test(len), Err(Error::Params(ParamsError::Unsupported(_)))));
    }
}

#[test]
fn the_error_gives_the_cause_and_the_remedy() {
    let error = Engine::<false>::new(HashFunction::Sha256, Defect::BatchSwapsRows).self_test(32);
    expect_test::expect!["the hash does not compute the function that it names, so nobody could verify its signatures: it gave a wrong answer for `Hash::batch`; correct it or use a built-in hash, and if it is a built-in one, check this machine's hardware"]
        .assert_eq(&error.unwrap_err().to_string());
}

#[test]
fn an_engine_that_fails_during_the_test_gives_its_own_error() {
    let sound = Engine::<false>::new(HashFunction::Sha256, Defect::None);
    sound.self_test(32).unwrap();
    let digests = sound.digests.into_inner();
    assert!((10..30).contains(&digests), "a small device pays for {digests} digests at each boot");
    for digest in 0..digests {
        let result =
            Engine::<false>::new(HashFunction::Sha256, Defect::Fails(digest)).self_test(32);
        assert!(matches!(result, Err(Error::Hash(HashError(7)))), "digest {digest}");
    }
}

#[test]
fn no_stateful_key_is_made_or_restored_over_a_wrong_hash() {
    macro_rules! check {
        ($scheme:ident, $set:expr, $name:expr) => {{
            let (id, secret) = stored_key($name);
            let restore = |engine: &Engine<true>| {
                let ledger = Scripted(id, vec![Some(0..1)]);
                $scheme::SigningKey::restore(
                    &secret,
                    $set.tweak_over(engine),
                    ledger,
                    Options::new(),
                )
                .map(drop)
            };
            restore(&Engine::new($set.suite().function, Defect::None)).unwrap();
            for (defect, words) in DEFECTS {
                let engine = Engine::<true>::new($set.suite().function, defect);
                assert!(blamed(restore(&engine)).contains(words), "{}, {defect:?}", $name);
                // Counting the work must not hide the engine from the test.
                let counting = Counting::new(&engine);
                let tweak = $set.tweak_over(&counting);
                let made = $scheme::SigningKey::generate(
                    $set,
                    tweak,
                    &mut getrandom::SysRng,
                    Options::new(),
                    never_stored,
                );
                assert!(blamed(made).contains(words), "{}, {defect:?}", $name);
            }
        }};
    }
    let standard = ["LMS_SHA256_M32_H5_W1", "HSS_SHAKE_M24_H5_W1+H5_W1", "XMSSMT-SHA2_20/4_192"];
    let research = ["XMSS_SIMPLE-SHA2_2_256", "XMSS_SIMPLE+PRE-SHAKE256_2_256"];
    for name in
        standard.into_iter().chain(research.into_iter().filter(|_| cfg!(feature = "research")))
    {
        match params(name) {
            Params::Lms(set) => check!(lms, set, name),
            Params::Xmss(set) => check!(xmss, set, name),
            _ => unreachable!(),
        }
    }
}

#[cfg(feature = "research")]
#[test]
fn a_research_function_is_tested_against_the_built_in_one() {
    use HashFunction::{Gimli, Keccak12, Keccak12Rate512, Keccak22, Keccak22Rate512};
    for function in [Gimli, Keccak12, Keccak12Rate512, Keccak22, Keccak22Rate512] {
        Engine::<true>::new(function, Defect::None).self_test(32).unwrap();
        assert!(
            blamed(Engine::<true>::new(function, Defect::OtherFunction).self_test(32))
                .contains("whole message")
        );
    }
}

#[cfg(feature = "flash")]
#[test]
fn a_wrong_hash_leaves_the_flash_as_it_was() {
    use winterleaf::store::flash::{FlashStore, Layout};

    mod chip {
        include!("../support/ram_flash.rs");
    }
    use chip::RamFlash;

    type Key<'a, L> = lms::SigningKey<L, Prefix<&'a Engine<false>>>;

    let sound = Engine::new(HashFunction::Sha256, Defect::None);
    let wrong = Engine::new(HashFunction::Sha256, Defect::OtherFunction);
    let layout = Layout::new(0..0x2000).secret(0x2000..0x3000);
    let generate = |chip: &mut RamFlash, engine| {
        let store = FlashStore::new(chip, layout.clone())?;
        let tweak = Prefix::new(engine, 32);
        Key::generate(SMALL.parse()?, tweak, &mut getrandom::SysRng, Options::new(), |new| {
            store.create(new)
        })
        .map(drop)
    };
    let open = |chip: &mut RamFlash, engine| -> Result<u64> {
        let store = FlashStore::new(chip, layout.clone())?;
        let key: Key<'_, _> = store.open(Prefix::new(engine, 32), Options::new())?;
        Ok(key.remaining())
    };

    let mut chip = RamFlash::new([0xff; 0x5000]);
    blamed(generate(&mut chip, &wrong));
    assert!(chip.cells.iter().all(|&byte| byte == 0xff));
    generate(&mut chip, &sound).unwrap();
    let before = chip.cells;
    blamed(open(&mut chip, &wrong));
    assert!(chip.cells == before);
    assert_eq!(open(&mut chip, &sound).unwrap(), 32);
}

#[cfg(feature = "sphincs")]
#[test]
fn no_stateless_key_is_opened_if_either_hash_is_wrong() {
    use winterleaf::sphincs::{Params, SigningKey};

    for name in ["SLH-DSA-SHA2-128f", "SLH-DSA-SHA2-192f", "SLH-DSA-SHAKE-128f"] {
        let set: Params = name.parse().unwrap();
        let secret = SigningKey::generate(set, &mut getrandom::SysRng).unwrap().to_bytes();
        let (narrow, wide) = set.hashes();
        let open = |first: Defect, second: Defect| {
            let hashes = (Engine::<true>::new(narrow, first), Engine::<true>::new(wide, second));
            SigningKey::from_bytes_with(hashes, set, &secret)
        };
        open(Defect::None, Defect::None).unwrap();
        for (defect, words) in DEFECTS {
            assert!(blamed(open(defect, Defect::None)).contains(words), "{name}, {defect:?}");
            assert!(blamed(open(Defect::None, defect)).contains(words), "{name}, {defect:?}");
        }
    }
}

#[test]
fn a_digest_that_is_right_only_for_short_messages_makes_no_key() {
    use winterleaf::hash::digest::{FixedOutput, HashMarker, Output, OutputSizeUser, Update};

    /// SHA-256 of at most the first 50 bytes of each part. `FromDigest::new` takes it for SHA-256.
    #[derive(Clone, Default)]
    struct Short(sha2::Sha256);

    impl HashMarker for Short {}

    impl OutputSizeUser for Short {
        type OutputSize = <sha2::Sha256 as OutputSizeUser>::OutputSize;
    }

    impl Update for Short {
        fn update(&mut self, bytes: &[u8]) {
            self.0.update(&bytes[..bytes.len().min(50)]);
        }
    }

    impl FixedOutput for Short {
        fn finalize_into(self, out: &mut Output<Self>) {
            self.0.finalize_into(out);
        }
    }

    let tweak = Prefix::new(FromDigest::<Short>::new().unwrap(), 32);
    let set = SMALL.parse().unwrap();
    let made =
        lms::SigningKey::generate(set, tweak, &mut getrandom::SysRng, Options::new(), never_stored);
    assert!(blamed(made).contains("whole message"));
}

/// A tweakable hash of the user's own. The method that `wrong` names flips a bit of its result.
#[derive(Clone)]
struct Accelerator<T> {
    inner: T,
    wrong: &'static str,
}

impl<T> Accelerator<T> {
    fn spoil(&self, method: &str, byte: &mut u8) {
        *byte ^= u8::from(self.wrong == method);
    }
}

/// Passes on each method, and then spoils the byte of its result that follows the arrow.
macro_rules! spoiling {
    ($($name:ident($($arg:ident: $type:ty),*) => $byte:expr;)*) => {$(
        fn $name(&self, $($arg: $type),*) -> Result<(), HashError> {
            self.inner.$name($($arg),*)?;
            self.spoil(stringify!($name), &mut $byte);
            Ok(())
        }
    )*};
}

impl<T: TweakableHash> TweakableHash for Accelerator<T> {
    type Tree = T::Tree;
    type Message = T::Message;
    const BATCHED: bool = T::BATCHED;

    fn suite(&self) -> Suite {
        self.inner.suite()
    }

    fn tree(&self, id: &TreeId<'_>) -> Result<T::Tree, HashError> {
        let mut id = *id;
        if self.wrong == "tree" {
            // Its register for the tree's number has eight bits.
            id.index %= 256;
        }
        self.inner.tree(&id)
    }

    fn secrets(
        &self,
        tree: &T::Tree,
        secret: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> Result<(), HashError> {
        self.inner.secrets(tree, secret, chains, nodes)?;
        let method = if chains[0].index > 300 { "child seeds" } else { "secrets" };
        self.spoil(method, &mut nodes[nodes.len() - 1]);
        Ok(())
    }

    fn advance(&self, tree: &T::Tree, chains: &[Chain], nodes: &mut [u8]) -> Result<(), HashError> {
        assert!(Self::BATCHED || chains.len() == 1, "it was promised one chain at a time");
        self.inner.advance(tree, chains, nodes)?;
        self.spoil("advance", &mut nodes[nodes.len() - 1]);
        Ok(())
    }

    spoiling! {
        tabulate(tree: &T::Tree, chains: &[Chain], table: &mut [u8]) => table[table.len() - 1];
        leaf(tree: &T::Tree, leaf: u32, len: usize, end: impl FnMut(usize, &mut [u8]) -> Result<(), HashError>, out: &mut [u8]) => out[0];
        leaves(tree: &T::Tree, first: u32, len: usize, ends: &mut [u8], out: &mut [u8]) => out[out.len() - 1];
        parents(tree: &T::Tree, height: u32, first: u32, nodes: &mut [u8]) => nodes[nodes.len() / 2 - 1];
        climb(tree: &T::Tree, leaf: u32, node: &mut [u8], path: &[u8]) => node[0];
        randomizer(tree: &T::Tree, secret: &[u8], position: Position, out: &mut [u8]) => out[0];
        finish_message(message: &mut T::Message, out: &mut [u8]) => out[0];
    }

    fn start_message(
        &self,
        tree: &T::Tree,
        position: Position,
        randomizer: &[u8],
        root: &[u8],
    ) -> Result<T::Message, HashError> {
        let mut randomizer = randomizer.to_vec();
        self.spoil("start_message", &mut randomizer[0]);
        self.inner.start_message(tree, position, &randomizer, root)
    }

    fn update_message(&self, message: &mut T::Message, bytes: &[u8]) -> Result<(), HashError> {
        let len = if self.wrong == "update_message" { bytes.len() % 256 } else { bytes.len() };
        self.inner.update_message(message, &bytes[..len])
    }

    fn scrub(&self) {
        self.inner.scrub();
    }
}

#[test]
fn each_method_of_a_tweakable_hash_of_the_users_own_is_tested() {
    let methods =
        ["secrets", "advance", "tabulate", "leaf", "leaves", "parents", "climb", "randomizer"];
    macro_rules! check {
        ($scheme:ident, $name:expr, $hash:expr, $also_wrong:expr) => {{
            let set: $scheme::Params = $name.parse().unwrap();
            let tweak = |wrong| Accelerator { inner: set.tweak_over($hash), wrong };
            let (id, secret) = stored_key($name);
            let ledger = || Scripted(id, vec![Some(0..1)]);
            let mut key =
                $scheme::SigningKey::restore(&secret, tweak("nothing"), ledger(), Options::new())
                    .unwrap();
            let public =
                winterleaf::VerifyingKey::pinned(set.into(), &key.verifying_key().to_bytes());
            let signature = key.sign(b"message").unwrap();
            public.unwrap().verify(b"message", &signature).unwrap();
            let bulk = winterleaf::BulkVerifier::new(key.verifying_key());
            assert_eq!(bulk.verify([(b"message", signature)]).filter(Result::is_ok).count(), 1);

            let blame = |wrong| {
                let made = $scheme::SigningKey::generate(
                    set,
                    tweak(wrong),
                    &mut getrandom::SysRng,
                    Options::new(),
                    never_stored,
                );
                let part = blamed(made);
                assert_eq!(
                    blamed($scheme::SigningKey::restore(
                        &secret,
                        tweak(wrong),
                        ledger(),
                        Options::new()
                    )),
                    part
                );
                part
            };
            for method in methods {
                assert_eq!(blame(method), format!("`TweakableHash::{method}`"));
            }
            for method in ["start_message", "update_message", "finish_message"] {
                assert_eq!(blame(method), "the digest of a message");
            }
            assert_eq!(blame($also_wrong), "`TweakableHash::secrets`");
        }};
    }
    let narrow = FromDigest::<sha2::Sha256>::new().unwrap();
    check!(lms, "HSS_SHA256_M32_H5_W1+H5_W4", narrow, "child seeds");
    check!(lms, "HSS_SHAKE_M24_H5_W8+H5_W2", HashFunction::Shake256, "child seeds");
    check!(xmss, "XMSSMT-SHA2_20/4_192", narrow, "tree");
    check!(xmss, "XMSSMT-SHA2_60/12_256", HashFunction::Sha256, "tree");
}
