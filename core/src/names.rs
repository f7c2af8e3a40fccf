//! Matching names as people type them.

use icu_normalizer::ComposingNormalizerBorrowed;

/// A name without outer spaces, seen or not, and with Hangul composed: macOS saves it decomposed, and it looks the same.
pub fn tidy(name: &str) -> String {
    let name = name.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    ComposingNormalizerBorrowed::new_nfc().normalize(name).into_owned()
}

/// The end of a message about an unknown name: the nearest of `known` if it is near, and what there is.
pub fn suggest<'a>(unknown: &str, what: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const LISTED: usize = 20;
    let known = known.filter(|name| !name.is_empty());
    // Edit distance is quadratic, and the start of a name is enough to tell.
    let short = |name: &str| tidy(name).to_lowercase().chars().take(64).collect::<String>();
    let unknown = short(unknown);
    let distance = |name: String| match strsim::damerau_levenshtein(&unknown, &name) {
        far @ 3.. if !name.starts_with(&unknown) => far,
        near => near.min(2),
    };
    let Some(nearest) = known.clone().min_by_key(|name| distance(short(name))) else {
        return String::new();
    };
    let mut listed: Vec<_> = known.take(LISTED + 1).map(crate::one_line).collect();
    if let Some(one_too_many) = listed.get_mut(LISTED) {
        *one_too_many = "…".to_owned();
    }
    let is_near = distance(short(nearest)) <= (unknown.chars().count() / 2).max(2);
    let guess = if is_near { format!(" Did you mean `{}`?", crate::one_line(nearest)) } else { String::new() };
    format!("{guess} The {what} are: {}.", listed.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_name_that_is_near_is_guessed() {
        let suggest = |unknown| super::suggest(unknown, "columns", ["번호", "review"].into_iter());
        assert_eq!(suggest("reveiws"), " Did you mean `review`? The columns are: 번호, review.");
        assert_eq!(suggest("question"), " The columns are: 번호, review.");
    }
}
