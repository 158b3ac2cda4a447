//! The values that a parameter takes.

use assay_model::text;

use crate::text::slug;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Text { longest: usize },
    Choice(&'static [&'static str]),
    Flag,
    Number { least: f64, most: f64 },
    Whole { least: u32, most: u32 },
}

impl Shape {
    /// `value` in its one proper spelling, or what was expected instead.
    pub(super) fn admit(self, value: &str) -> Result<String, String> {
        let expected = |wanted: String| format!("expected {wanted}, not `{}`", text::excerpt(value, 40));
        let number = match (self, value.strip_suffix('%')) {
            // Dividing by 100 would make 99.9% a little more than 0.999.
            (Self::Number { most: 1.0, .. }, Some(percent)) => format!("{}e-2", percent.trim_end()).parse::<f64>().ok(),
            _ => value.parse().ok(),
        };
        match self {
            Self::Text { longest } if value.chars().count() > longest => {
                Err(format!("it is longer than {} characters", text::thousands(longest as u64)))
            }
            Self::Text { .. } => Ok(value.to_owned()),
            Self::Choice(choices) => {
                let letters = |name: &str| slug(name).replace('-', "");
                let typed = letters(value);
                let chosen = choices.iter().find(|choice| letters(choice) == typed).map(|choice| choice.to_string());
                chosen.ok_or_else(|| match text::closest(value, choices.iter().copied()) {
                    Some(_) => text::unknown("value", value, choices.iter().copied()),
                    None => expected(format!("one of {}", choices.join(", "))),
                })
            }
            Self::Flag => match value.to_ascii_lowercase().as_str() {
                "true" | "1" | "yes" => Ok(true.to_string()),
                "false" | "0" | "no" => Ok(false.to_string()),
                _ => Err(expected("true or false".to_owned())),
            },
            Self::Number { least, most } => number
                .filter(|number| (least..=most).contains(number))
                .map(|number| number.abs().to_string())
                .ok_or_else(|| expected(format!("a number from {least} to {most}"))),
            Self::Whole { least, most } => number
                .filter(|number| number.fract() == 0.0 && (least.into()..=most.into()).contains(number))
                .map(|number| number.abs().to_string())
                .ok_or_else(|| expected(format!("a whole number from {least} to {most}"))),
        }
    }
}
