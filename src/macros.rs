//! Code that several modules share word for word.

/// Implements `io::Write` for a type that takes its message through `update`.
macro_rules! write_by_update {
    ([$($generics:tt)*] $type:ty) => {
        #[cfg(feature = "std")]
        impl<$($generics)*> std::io::Write for $type {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
                self.update(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> std::io::Result<()> {
                Ok(())
            }
        }
    };
}

/// Implements the `signature` crate's verifier traits for a key with a `start` method.
macro_rules! verifier_by_start {
    ([$($generics:tt)*] $type:ty) => {
        impl<S: AsRef<[u8]>, $($generics)*> signature::Verifier<S> for $type {
            fn verify(&self, message: &[u8], signature: &S) -> signature::Result<()> {
                signature::MultipartVerifier::multipart_verify(self, &[message], signature)
            }
        }

        impl<S: AsRef<[u8]>, $($generics)*> signature::MultipartVerifier<S> for $type {
            fn multipart_verify(&self, parts: &[&[u8]], signature: &S) -> signature::Result<()> {
                let mut verification = self.start(signature.as_ref())?;
                for part in parts {
                    verification.update(part);
                }
                Ok(verification.finish()?)
            }
        }
    };
}

/// Implements the standard library's `Hash` for a key with a `to_bytes` method.
///
/// Equal keys have equal bytes. Deriving it would ask the same trait of the key's hash engine.
macro_rules! hash_by_bytes {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> core::hash::Hash for $type {
            fn hash<S: core::hash::Hasher>(&self, state: &mut S) {
                core::hash::Hash::hash(&self.to_bytes(), state);
            }
        }
    };
}

/// Implements `Debug` with the type's name alone.
macro_rules! opaque_debug {
    ([$($generics:tt)*] $name:ident $($arguments:tt)*) => {
        impl<$($generics)*> core::fmt::Debug for $name $($arguments)* {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

/// Evaluates `$body` on whichever scheme's value a public enum holds.
macro_rules! each_scheme {
    ($enum:ident: $value:expr, $inner:pat => $body:expr) => {
        match $value {
            $enum::Lms($inner) => $body,
            $enum::Xmss($inner) => $body,
            #[cfg(feature = "sphincs")]
            $enum::Sphincs($inner) => $body,
        }
    };
}

/// Expands `$body` once for each usual node length, so that its copies and loops have a fixed size.
macro_rules! with_node_len {
    ($n:ident = $len:expr $(, if $worthwhile:expr)? => $body:expr) => {
        match $len {
            $n @ 32 $(if $worthwhile)? => $body,
            $n @ 24 $(if $worthwhile)? => $body,
            $n => $body,
        }
    };
}
