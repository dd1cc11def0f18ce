//! Writing results, and showing progress.

pub mod destination;
pub mod json_list;
mod key_files;
pub mod pem;
pub mod progress;
pub mod stream;
pub mod whole_file;
