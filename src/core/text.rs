//! Makes text from the cluster safe to show.

/// Whether a character can command a terminal, break a line or reorder the text around it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from the cluster as one harmless line of bounded length.
pub fn printable(text: &str) -> String {
    const LONGEST: usize = 600;
    shortened(text, LONGEST)
}

pub fn shortened(text: &str, longest: usize) -> String {
    let mut characters = text
        .chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|&c| !is_unsafe(c));
    let mut line: String = characters.by_ref().take(longest).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// For our own words, which begin with an ASCII letter.
pub fn capitalised(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cluster_text_becomes_one_harmless_line() {
        let hostile = "a\u{1b}[2J\u{9b}b\r\nc\u{202e}d\u{2066}\u{7}é";
        assert_eq!(printable(hostile), "a[2Jb  cdé");
        assert_eq!(shortened("äöüß", 4), "äöüß");
        assert_eq!(shortened("äöüß", 3), "äöü…");
    }
}
