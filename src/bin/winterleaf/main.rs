//! The command line: it parses, calls the library, and prints.

// Each module uses only those above it.
mod failure;

mod framing;

mod targets;

mod terminal;

mod remedy;

mod input;

mod output;

mod log;

mod key;

mod commands;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::failure::Status;
use crate::terminal::note;

fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if error.use_stderr() => {
            report_usage(error);
            return Status::Other.into();
        }
        Err(help) => help.exit(),
    };
    match command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            remedy::note_failure("error", &failure);
            failure.status.into()
        }
    }
}

/// The message repeats arguments, and those are often the names of other people's files. So it is
/// made again from escaped ones, in which no newline can pass for one of the message's own.
fn report_usage(error: clap::Error) {
    let escaped = std::env::args_os().map(|argument| terminal::escaped(argument.to_string_lossy()));
    let error = Command::try_parse_from(escaped).err().unwrap_or(error);
    for line in error.render().to_string().lines() {
        note(line);
    }
}
