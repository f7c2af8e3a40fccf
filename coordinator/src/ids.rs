//! Ids are random, so that they say nothing of what else is stored. Users see them as `run-1f0c…`.

#[derive(Clone, Copy)]
pub enum Kind {
    Dataset,
    Run,
    Key,
}

pub fn random() -> i64 {
    rand::random_range(1 << 56..1 << 60)
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dataset => "dataset",
            Self::Run => "run",
            Self::Key => "key",
        }
    }

    pub fn show(self, id: i64) -> String {
        format!("{}-{id:x}", self.name())
    }

    /// Text that is no id gives 0, which nothing has.
    pub fn parse(self, text: &str) -> i64 {
        let digits = text.strip_prefix(self.name()).and_then(|rest| rest.strip_prefix('-'));
        digits.and_then(|digits| i64::from_str_radix(digits, 16).ok()).unwrap_or(0)
    }
}
