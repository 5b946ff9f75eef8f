//! Reads the command line.

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use clap_complete::Shell;

use super::flags::Command;
use super::screen::Screen;
use super::session::Printout;

/// Reads the command line, or exits. As with kubectl, a command's flags may come before its name.
pub fn parse<T: Parser>() -> T {
    parse_from(&std::env::args_os().collect::<Vec<_>>()).unwrap_or_else(|error| error.exit())
}

fn parse_from<T: Parser>(words: &[OsString]) -> Result<T, clap::Error> {
    let as_typed = T::try_parse_from(words);
    if !as_typed.as_ref().is_err_and(clap::Error::use_stderr) {
        return as_typed;
    }
    // A namespace or a context may be called `status` too, so each such word gets its turn.
    let is_command = |&index: &usize| words[index].to_str().is_some_and(Command::has_subcommand);
    let command_first = |index: usize| {
        let mut words = words.to_vec();
        words[1..=index].rotate_right(1);
        T::try_parse_from(words)
    };
    let attempts = (1..words.len()).filter(is_command).map(command_first);
    attempts.min_by_key(Result::is_err).unwrap_or(as_typed)
}

pub fn completion(mut flags: clap::Command, shell: Shell) -> Printout {
    let (program, mut script) = (flags.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut flags, &program, &mut script);
    // For bash, clap_complete spells a hyphen in the name in two ways, and so completes no command's flags.
    let [stray, usual] = ["__subcmd__", "__"].map(|hyphen| program.replace('-', hyphen));
    let script = String::from_utf8_lossy(&script).replace(&stray, &usual);
    Printout {
        screen: Screen::verbatim(script),
        has_problem: false,
        footnote: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::cli::Cli;
    use crate::commands::flags::Plugin;

    fn words(line: &str) -> Vec<OsString> {
        format!("program {line}")
            .split_whitespace()
            .map(OsString::from)
            .collect()
    }

    #[test]
    fn flags_work_before_and_after_the_command() {
        for line in [
            "explain status -n explain --context status",
            "-n explain --context status explain status",
            "--context=status explain -nexplain status",
            "-n other explain status --context status -n Explain",
        ] {
            let cli: Cli = parse_from(&words(line)).expect(line);
            let plugin: Plugin = parse_from(&words(line)).expect(line);
            for (command, access) in [
                (cli.command.unwrap(), cli.access),
                (plugin.command, plugin.access),
            ] {
                let Command::Explain(explain) = command else {
                    panic!("{line}")
                };
                assert_eq!(explain.name, "status", "{line}");
                assert_eq!(explain.common.namespace.unwrap(), "explain", "{line}");
                assert_eq!(access.context.unwrap(), "status", "{line}");
            }
        }
        let exporter: Cli = parse_from(&words("--namespaces status")).unwrap();
        assert!(exporter.command.is_none());
    }

    #[test]
    fn a_flag_that_would_have_no_effect_is_refused_by_name() {
        for (line, flag) in [
            ("--namespaces=shop status", "'--namespaces'"),
            ("status --demo", "'--demo'"),
            ("--demo explain backup", "'--demo'"),
            ("--selector=a=b explain backup", "'--selector'"),
            ("-n shop", "'-n'"),
        ] {
            let message = parse_from::<Cli>(&words(line)).unwrap_err().to_string();
            assert!(message.contains(flag), "{line}: {message}");
        }
    }
}
