//! `WWW-Authenticate` challenges, read leniently.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Challenge {
    pub scheme: String,
    parameters: Vec<(String, String)>,
}

impl Challenge {
    pub fn all(headers: &HeaderMap) -> Vec<Self> {
        let mut challenges: Vec<Self> = Vec::new();
        let values =
            headers.get_all(WWW_AUTHENTICATE).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        for word in values.flat_map(|value| words(&value)) {
            match (word.split_once('='), challenges.last_mut()) {
                (Some((name, value)), Some(challenge)) => {
                    challenge.parameters.push((name.to_owned(), value.to_owned()))
                }
                (Some(_), None) => {}
                (None, _) => challenges.push(Self { scheme: word, ..Self::default() }),
            }
        }
        challenges
    }

    pub fn is(&self, scheme: &str) -> bool {
        self.scheme.eq_ignore_ascii_case(scheme)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// Splits at commas and spaces outside quotes, and drops the quotes.
fn words(header: &str) -> Vec<String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), String::new(), false);
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '\\' if quoted => word.extend(characters.next()),
            ',' | ' ' | '\t' if !quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_several_challenges_with_quoted_commas() {
        let value = r#"Basic realm="a, \"b\"", Bearer error=invalid_token,Resource_Metadata="https://a.example/m?x=1""#;
        let challenges = Challenge::all(&HeaderMap::from_iter([(WWW_AUTHENTICATE, value.parse().unwrap())]));
        assert_eq!(challenges[0].parameter("realm"), Some(r#"a, "b""#));
        assert!(challenges[1].is("bearer"));
        assert_eq!(challenges[1].parameter("resource_metadata"), Some("https://a.example/m?x=1"));
    }
}
