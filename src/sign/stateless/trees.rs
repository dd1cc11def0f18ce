//! All of a signature after its digest: `fors_sign` (Algorithm 16) and `ht_sign` (Algorithm 12).
//!
//! The standard computes each tree when it comes to it. The digest has chosen them all, so here they
//! are computed first, side by side, and the one-time keys sign their roots afterwards.

use alloc::{vec, vec::Vec};

use super::SigningKey;
use crate::error::{Error, Result, fault_unless};
use crate::hash::Hash;
use crate::signature_bytes::Signature;
use crate::sphincs::{Choice, ParsedSignature};
use crate::tree::{NodeId, Source, root_and_path};
use crate::tweak::{ForsKey, HashResult, Sphincs, TweakableHash};
use crate::wipe::SecretBytes;
use crate::wots::OneTimeKeys;

/// A FORS key with its seed.
pub(crate) struct ForsSecretKey<'a, F: Hash, H: Hash> {
    pub(crate) key: ForsKey<'a, F, H>,
    pub(crate) seed: &'a [u8],
}

impl<F: Hash, H: Hash> Source for ForsSecretKey<'_, F, H> {
    /// Leaves are cheap, and 2^9 of them keep the lanes full for a few levels up.
    const GROUP: u32 = if F::BATCHED { 9 } else { 0 };

    fn n(&self) -> usize {
        self.key.tweak.n.into()
    }

    fn leaves(&self, first: u32, out: &mut [u8]) -> HashResult {
        self.key.leaves(self.seed, first, out)
    }

    fn parents(&self, height: u32, first: u32, nodes: &mut [u8]) -> HashResult {
        self.key.parents(height, |i| first + i, nodes)
    }
}

/// A tree that a signature has to compute.
#[derive(Clone, Copy)]
enum Subject {
    /// The chosen tree of this layer.
    Layer(u32),
    /// The FORS tree that has this leaf.
    Fors(u32),
}

/// One computation of a tree, and where its results go.
struct Job<'a> {
    subject: Subject,
    root: &'a mut [u8],
    /// It is empty for the second computation, of which only the root counts.
    path: &'a mut [u8],
}

/// What the hash has set up for the chosen tree of a layer, and the chosen leaf in it.
struct ChosenTree<F: Hash, H: Hash> {
    tree: <Sphincs<F, H> as TweakableHash>::Tree,
    leaf: u32,
}

impl<F: Hash + Sync, H: Hash + Sync> SigningKey<F, H> {
    /// Algorithm 19 from line 11 on. It fills in `signature`, which has its randomiser.
    pub(super) fn sign_chosen(&self, choice: Choice, signature: Vec<u8>) -> Result<Signature> {
        // Until it has been verified, it may hold secrets that must stay so.
        let mut signature = SecretBytes::new(signature);
        let params = self.public.params();
        let n = params.n();
        let (head, layers) = signature.split_at_mut(params.offset(0));
        let fors = &mut head[n..];

        let roots = self.compute_trees(&choice, fors, layers)?;
        let (lower_roots, fors_roots) = roots.split_at((params.layers() as usize - 1) * n);

        let fors_public_key = self.fors_public_key(&choice, fors_roots)?;
        // A one-time key signs this, so it too is computed twice, to catch a glitch.
        let twin_key = self.fors_public_key(&choice, fors_roots)?;
        fault_unless(fors_public_key == twin_key)?;
        self.reveal_fors_secrets(&choice, fors)?;

        // The bottom layer signs the public key of FORS, and each other layer the root below it.
        let values = core::iter::once(&fors_public_key[..]).chain(lower_roots.chunks(n));
        for (layer, (part, value)) in (0..).zip(layers.chunks_mut(self.layer_len()).zip(values)) {
            let chosen = self.chosen_tree(&choice, layer)?;
            let (ots, path) = part.split_at_mut(params.shape().wots.signature_len());
            self.one_time_keys(&chosen).sign(chosen.leaf, value, ots)?;
            if layer == params.layers() - 1 {
                self.top.path(chosen.leaf, path);
            }
        }

        let mut parsed = ParsedSignature::parse(params, &signature)?;
        parsed.choice = choice;
        self.public
            .verify_chosen(&parsed, |_, _, _| {})
            .map_err(Error::invalid_signature_as_fault)?;
        Ok(Signature::from(signature.publish()))
    }

    /// Computes every chosen tree but the top one, and writes its path to its part of the signature.
    /// Returns the roots: those of the layers from the bottom up, and then those of FORS.
    fn compute_trees(
        &self,
        choice: &Choice,
        fors: &mut [u8],
        layers: &mut [u8],
    ) -> Result<Vec<u8>> {
        let params = self.public.params();
        let n = params.n();
        let ots_len = params.shape().wots.signature_len();

        // The layers' trees take longest, so they come first.
        let mut trees = Vec::new();
        for (layer, part) in (0..params.layers() - 1).zip(layers.chunks_mut(self.layer_len())) {
            trees.push((Subject::Layer(layer), &mut part[ots_len..]));
        }
        for (&leaf, part) in
            choice.fors_leaves(&params).iter().zip(fors.chunks_mut(self.fors_tree_len()))
        {
            trees.push((Subject::Fors(leaf), &mut part[n..]));
        }

        let mut roots = vec![0; trees.len() * n];
        let mut twin_roots = roots.clone();
        let root_pairs = roots.chunks_mut(n).zip(twin_roots.chunks_mut(n));
        let mut jobs = Vec::new();
        for ((subject, path), (root, twin_root)) in trees.into_iter().zip(root_pairs) {
            jobs.push(Job { subject, root, path });
            if self.computes_twice {
                jobs.push(Job { subject, root: twin_root, path: &mut [] });
            }
        }
        self.run_all(choice, jobs)?;
        fault_unless(!self.computes_twice || roots == twin_roots)?;
        Ok(roots)
    }

    #[cfg(feature = "std")]
    fn run_all(&self, choice: &Choice, jobs: Vec<Job<'_>>) -> Result<()> {
        use crate::tree::threads::{Checkpoint, cores, share};

        let threads = self.threads.unwrap_or_else(cores).min(jobs.len());
        let run = |job: Job<'_>, checkpoint: Checkpoint<'_>| {
            checkpoint()?;
            Ok(self.run(choice, job)?)
        };
        share(threads, jobs.into_iter(), run, &mut || Ok(()))
    }

    #[cfg(not(feature = "std"))]
    fn run_all(&self, choice: &Choice, jobs: Vec<Job<'_>>) -> Result<()> {
        for job in jobs {
            self.run(choice, job)?;
        }
        Ok(())
    }

    fn run(&self, choice: &Choice, job: Job<'_>) -> HashResult {
        let params = self.public.params();
        match job.subject {
            Subject::Layer(layer) => {
                let chosen = self.chosen_tree(choice, layer)?;
                let top = NodeId::root(params.shape().height);
                root_and_path(&self.one_time_keys(&chosen), top, chosen.leaf, job.root, job.path)
            }
            Subject::Fors(leaf) => {
                let bottom = self.chosen_tree(choice, 0)?;
                let height = params.fors_height();
                let top = NodeId { height, index: leaf >> height };
                root_and_path(&self.fors_key(&bottom), top, leaf, job.root, job.path)
            }
        }
    }

    fn fors_public_key(&self, choice: &Choice, roots: &[u8]) -> HashResult<Vec<u8>> {
        let params = self.public.params();
        let bottom = self.chosen_tree(choice, 0)?;
        let mut public_key = vec![0; params.n()];
        self.fors_key(&bottom).key.compress(roots, params.fors_trees(), &mut public_key)?;
        Ok(public_key)
    }

    /// Writes the secret of each FORS tree's chosen leaf in front of that tree's path.
    fn reveal_fors_secrets(&self, choice: &Choice, fors: &mut [u8]) -> HashResult {
        let params = self.public.params();
        let bottom = self.chosen_tree(choice, 0)?;
        let ForsSecretKey { key, seed } = self.fors_key(&bottom);
        for (&leaf, part) in
            choice.fors_leaves(&params).iter().zip(fors.chunks_mut(self.fors_tree_len()))
        {
            key.secrets(seed, leaf, &mut part[..params.n()])?;
        }
        Ok(())
    }

    fn chosen_tree(&self, choice: &Choice, layer: u32) -> HashResult<ChosenTree<F, H>> {
        // The compiler must not see that two computations are the same, or it could merge them.
        let layer = core::hint::black_box(layer);
        let (id, leaf) = choice.place(&self.public.params(), layer, &self.seeds.public);
        Ok(ChosenTree { tree: self.public.tweak.tree(&id)?, leaf })
    }

    fn one_time_keys<'a>(&'a self, chosen: &'a ChosenTree<F, H>) -> OneTimeKeys<'a, Sphincs<F, H>> {
        let wots = self.public.params().shape().wots;
        OneTimeKeys {
            tweak: &self.public.tweak,
            tree: &chosen.tree,
            secret: &self.seeds.secret,
            wots,
        }
    }

    /// The FORS key under the chosen leaf of the bottom layer.
    fn fors_key<'a>(&'a self, bottom: &'a ChosenTree<F, H>) -> ForsSecretKey<'a, F, H> {
        let key = ForsKey { tweak: &self.public.tweak, tree: &bottom.tree, key_pair: bottom.leaf };
        ForsSecretKey { key, seed: &self.seeds.secret }
    }

    /// The bytes that one layer takes in a signature.
    fn layer_len(&self) -> usize {
        let params = self.public.params();
        params.offset(1) - params.offset(0)
    }

    /// The bytes that one FORS tree takes in a signature: a secret, and its path.
    fn fors_tree_len(&self) -> usize {
        let params = self.public.params();
        (1 + params.fors_height() as usize) * params.n()
    }
}
