//! A sheet's value as text. A number is given as it was typed, without the rounding, separators and currency of its
//! format. The exceptions are formats that carry meaning: percentages, and the zeros and dashes of codes.

use std::borrow::Cow;

use calamine::{DataRef, ExcelDateTime, Style};
use ssfmt::{
    FormatOptions, NumberFormat, Section,
    ast::{DigitPlaceholder, FormatPart},
};

use crate::calendar::{self, DAY, SECOND};

/// Excel's own limit for a format.
const FORMAT_CHARACTERS: usize = 255;

pub struct Values {
    /// By style.
    looks: Vec<Look>,
    from_1904: bool,
    options: FormatOptions,
}

enum Look {
    Plain,
    /// `General` in Korean or Japanese, `G/표준`, whose `G` calamine takes for an era.
    General,
    /// Hours and minutes with no date.
    Clock,
    Percentage,
    /// Such as `00000`, `"0"#` or `000-0000-0000`.
    Code(NumberFormat),
}

impl Values {
    pub fn new(styles: &[Style], from_1904: bool) -> Self {
        let look = |style: &Style| Look::of(&style.number_format.as_ref()?.format_code);
        let looks = styles.iter().map(|style| look(style).unwrap_or(Look::Plain)).collect();
        Self { looks, from_1904, options: FormatOptions::default() }
    }

    pub fn text<'a>(&self, value: &'a DataRef, style: usize) -> Cow<'a, str> {
        let look = self.looks.get(style).unwrap_or(&Look::Plain);
        match value {
            DataRef::Empty => "".into(),
            DataRef::SharedString(text) => (*text).into(),
            DataRef::String(text) | DataRef::DurationIso(text) => text.into(),
            DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").replace('T', " ").into(),
            DataRef::Bool(true) => "TRUE".into(),
            DataRef::Bool(false) => "FALSE".into(),
            DataRef::Error(error) => error.to_string().into(),
            DataRef::Int(number) => self.number(*number as f64, look).into(),
            DataRef::Float(number) => self.number(*number, look).into(),
            DataRef::DateTime(number) if matches!(look, Look::General) => typed(number.as_f64()).into(),
            DataRef::DateTime(moment) => self.moment(moment, look).unwrap_or_else(|| typed(moment.as_f64())).into(),
        }
    }

    fn number(&self, number: f64, look: &Look) -> String {
        match look {
            Look::Percentage => format!("{}%", typed(number * 100.0)),
            Look::Code(format) if number >= 0.0 && number.fract() == 0.0 => {
                let shown = format.format(number, &self.options);
                if shown.contains(|c: char| c.is_ascii_digit()) { shown.trim().to_owned() } else { typed(number) }
            }
            _ => typed(number),
        }
    }

    /// `None` for a number that no date has, which Excel shows as `####`.
    fn moment(&self, moment: &ExcelDateTime, look: &Look) -> Option<String> {
        let days = moment.as_f64();
        let elapsed = i128::from((days * 86_400_000.0).round() as i64) * (SECOND / 1000);
        // A clock that is past midnight, as in a night shift, is no day in January 1900.
        if moment.is_duration() || (0.0..1.0).contains(&days) || (matches!(look, Look::Clock) && days < 366.0) {
            return Some(calendar::time(elapsed));
        }
        let days_to_1970 = match days {
            _ if self.from_1904 => 24_107,
            // Excel counts a 29 February 1900.
            1.0..60.0 => 25_568,
            _ => 25_569,
        };
        let since_1970 = elapsed - days_to_1970 * DAY;
        if since_1970 % DAY == 0 { calendar::date(since_1970) } else { calendar::date_time(since_1970) }
    }
}

impl Look {
    fn of(code: &str) -> Option<Self> {
        if code.chars().count() > FORMAT_CHARACTERS {
            return None;
        }
        if code.contains("G/") {
            return Some(Self::General);
        }
        if code.contains(':') && !code.contains(['y', 'Y', 'd', 'D']) && code.contains(['h', 'H', 's', 'S']) {
            return Some(Self::Clock);
        }
        let format = NumberFormat::parse(code).ok()?;
        if format.is_percentage() {
            Some(Self::Percentage)
        } else {
            format.sections().iter().any(is_code).then_some(Self::Code(format))
        }
    }
}

/// Whether a whole number gets leading zeros, or dashes between its digits.
fn is_code(section: &Section) -> bool {
    let parts = &section.parts;
    let (Some(first), Some(last)) = (parts.iter().position(is_digit), parts.iter().rposition(is_digit)) else {
        return false;
    };
    let is_amount = parts.iter().any(|part| part.is_numeric_part() && !is_digit(part));
    let spells = |parts: &[FormatPart], wanted: char| {
        parts.iter().any(
            |part| matches!(part, FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) if text.contains(wanted)),
        )
    };
    !is_amount
        && (spells(&parts[..first], '0')
            || spells(&parts[first..last], '-')
            || parts[first..last].contains(&FormatPart::Digit(DigitPlaceholder::Zero)))
}

fn is_digit(part: &FormatPart) -> bool {
    matches!(part, FormatPart::Digit(_))
}

/// Excel keeps 15 digits of what is typed, so any further ones in a fraction are noise from binary arithmetic.
fn without_noise(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }
}

fn typed(number: f64) -> String {
    // Adding zero drops the sign of -0.
    let number = without_noise(number) + 0.0;
    if number == 0.0 || (1e-15..1e40).contains(&number.abs()) { number.to_string() } else { format!("{number:E}") }
}
