//! Label selectors, as the API server reads them.

/// Whether an object with this one label is selected. `None` if the selector cannot be read.
pub fn selects(selector: &str, (key, value): (&str, &str)) -> Option<bool> {
    let mut in_set = false;
    let mut requirements = selector.split(|c| {
        in_set = c == '(' || in_set && c != ')';
        c == ',' && !in_set
    });
    requirements.try_fold(true, |all, text| {
        let (own_key, is_wanted, values) = requirement(text.trim())?;
        let values = Vec::from_iter(values.iter().flat_map(|it| it.split(',')).map(str::trim));
        let is_word =
            |it: &str| (it.chars()).all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let own_key = Some(own_key.trim()).filter(|it| !it.is_empty() && is_word(it))?;
        let holds = own_key == key && (values.is_empty() || values.contains(&value));
        (values.iter().all(|it| is_word(it))).then_some(all && holds == is_wanted)
    })
}

/// The key, whether a match is wanted, and the values that match. Without values, any does.
fn requirement(text: &str) -> Option<(&str, bool, Option<&str>)> {
    if let Some((head, set)) = text.split_once('(') {
        let (key, operator) = head.trim_end().rsplit_once(' ')?;
        let is_known = matches!(operator, "in" | "notin");
        return is_known.then_some((key, operator == "in", Some(set.strip_suffix(')')?)));
    }
    let compared = ["!=", "==", "="].into_iter().find_map(|operator| {
        let (key, value) = text.split_once(operator)?;
        Some((key, operator != "!=", Some(value)))
    });
    compared.or(Some(match text.strip_prefix('!') {
        Some(key) => (key, false, None),
        None => (text, true, None),
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_requirement_is_read() {
        for (expected, selectors) in [
            (
                Some(true),
                "team;team=shop; team == shop ;team!=a;!tier;tier!=shop;team in (a, shop),tier notin (a)",
            ),
            (
                Some(false),
                "tier;team=;team=sho;team!=shop;!team;team notin (a,shop);team=shop,tier=a",
            ),
            (None, "=a;team=a b;team in (a;team is (a);team,;team=a&b"),
        ] {
            for selector in selectors.split(';') {
                assert_eq!(
                    super::selects(selector, ("team", "shop")),
                    expected,
                    "{selector}"
                );
            }
        }
    }
}
