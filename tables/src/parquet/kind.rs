//! A column's type, and its words, such as `timestamp(us,UTC)` or `list(struct("id":int32,"day":date))`. Datasets
//! are stored with these words, so a word keeps its meaning for good.

use std::fmt;

use super::MAX_DEPTH;

pub const MAX_PRECISION: u8 = 76;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Int { bits: u8, signed: bool },
    Float32,
    Float64,
    Decimal { precision: u8, scale: u8 },
    String,
    Json,
    Binary,
    Uuid,
    Date,
    Time(Unit),
    Timestamp { unit: Unit, utc: bool },
    List(Box<Kind>),
    Map(Box<[Kind; 2]>),
    Struct(Vec<(String, Kind)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Milli,
    Micro,
    Nano,
}

impl Unit {
    pub fn nanoseconds(self) -> i128 {
        [1_000_000, 1000, 1][self as usize]
    }

    fn word(self) -> &'static str {
        ["ms", "us", "ns"][self as usize]
    }
}

impl Kind {
    pub fn decimal(precision: i32, scale: i32) -> Option<Self> {
        let fits = (1..=MAX_PRECISION.into()).contains(&precision) && (0..=precision).contains(&scale);
        fits.then_some(Self::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    pub fn parse(mut words: &str) -> Option<Self> {
        Self::take(&mut words, 0).filter(|_| words.is_empty())
    }

    /// Takes one type off the front of `rest`.
    fn take(rest: &mut &str, depth: usize) -> Option<Self> {
        if depth > MAX_DEPTH {
            return None;
        }
        let kind = if skip(rest, "list(").is_some() {
            Self::List(Box::new(Self::take(rest, depth + 1)?))
        } else if skip(rest, "map(").is_some() {
            let key = Self::take(rest, depth + 1)?;
            skip(rest, ",")?;
            Self::Map(Box::new([key, Self::take(rest, depth + 1)?]))
        } else if skip(rest, "struct(").is_some() {
            let mut fields = Vec::new();
            while fields.is_empty() || skip(rest, ",").is_some() {
                let mut names = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                let name = names.next()?.ok()?;
                *rest = rest[names.byte_offset()..].strip_prefix(':')?;
                fields.push((name, Self::take(rest, depth + 1)?));
            }
            Self::Struct(fields)
        } else if skip(rest, "decimal(").is_some() {
            let (numbers, after) = rest.split_at(rest.find(')')?);
            let (precision, scale) = numbers.split_once(',')?;
            *rest = after;
            Self::decimal(precision.parse().ok()?, scale.parse().ok()?)?
        } else {
            return Self::fixed().find(|kind| skip(rest, &kind.to_string()).is_some());
        };
        skip(rest, ")").map(|()| kind)
    }

    /// The types whose words have no free parts. None of those words starts another.
    fn fixed() -> impl Iterator<Item = Self> {
        let plain = [Self::Bool, Self::Float32, Self::Float64, Self::String, Self::Json, Self::Binary, Self::Uuid];
        let whole = [8, 16, 32, 64].map(|bits| [true, false].map(|signed| Self::Int { bits, signed }));
        let timed = [Unit::Milli, Unit::Micro, Unit::Nano]
            .map(|unit| [Self::Time(unit), Self::Timestamp { unit, utc: false }, Self::Timestamp { unit, utc: true }]);
        plain.into_iter().chain([Self::Date]).chain(whole.into_iter().flatten()).chain(timed.into_iter().flatten())
    }
}

fn skip(rest: &mut &str, prefix: &str) -> Option<()> {
    rest.strip_prefix(prefix).map(|after| *rest = after)
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int { bits, signed } => write!(f, "{}int{bits}", if *signed { "" } else { "u" }),
            Self::Float32 => f.write_str("float32"),
            Self::Float64 => f.write_str("float64"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Json => f.write_str("json"),
            Self::Binary => f.write_str("binary"),
            Self::Uuid => f.write_str("uuid"),
            Self::Date => f.write_str("date"),
            Self::Time(unit) => write!(f, "time({})", unit.word()),
            Self::Timestamp { unit, utc } => write!(f, "timestamp({}{})", unit.word(), if *utc { ",UTC" } else { "" }),
            Self::List(item) => write!(f, "list({item})"),
            Self::Map(pair) => write!(f, "map({},{})", pair[0], pair[1]),
            Self::Struct(fields) => {
                let field = |(name, kind): &(String, Self)| format!("{}:{kind}", serde_json::Value::from(&**name));
                write!(f, "struct({})", fields.iter().map(field).collect::<Vec<_>>().join(","))
            }
        }
    }
}
