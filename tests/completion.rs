//! The completion script, in a real shell.

use std::process::Command;

#[test]
fn bash_completes_commands_their_flags_and_their_values() {
    const PRESS_TAB: &str = r#"source <("$0" completion Bash)
        COMP_WORDS=(cronjob-exporter "$@"); COMP_CWORD=$#
        function=$(complete -p cronjob-exporter | grep -o '_cronjob[a-z_]*')
        $function cronjob-exporter "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo -n "${COMPREPLY[@]}""#;
    for (typed, expected) in [
        ("upc", "upcoming"),
        ("upcoming --by", "--by-minute"),
        ("lint -o g", "github"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", PRESS_TAB, env!("CARGO_BIN_EXE_cronjob-exporter")]);
        let output = bash.args(typed.split(' ')).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }
}
