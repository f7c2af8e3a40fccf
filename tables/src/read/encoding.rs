//! Names a text's encoding. chardetng always has an answer, even for one word or a damaged file, so only an answer
//! that Korean or Western Excel could have saved is taken without asking.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8, WINDOWS_1252};

use crate::error::Cause;

pub struct Guess {
    pub encoding: &'static Encoding,
    pub is_doubtful: bool,
}

pub fn guess(sample: &[u8]) -> Guess {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let from = |country: Option<&[u8]>| detector.guess(country, Utf8Detection::Allow);
    // Korean has its non-ASCII bytes side by side. A lone one, as in `£10` or `it’s`, is a Western character.
    let has_pairs = sample.windows(2).any(|pair| !pair[0].is_ascii() && !pair[1].is_ascii());
    let encoding = from(if has_pairs { None } else { Some(b"uk") });
    if encoding == UTF_8 || encoding == EUC_KR {
        Guess { encoding, is_doubtful: encoding == UTF_8 && spells_hangul_too(sample) }
    } else if is_mostly_utf_8(sample) {
        Guess { encoding: UTF_8, is_doubtful: false }
    } else {
        // Windows-1252 is also what chardetng says when nothing fits. Told to expect Korean, it then says that.
        Guess { encoding, is_doubtful: encoding != WINDOWS_1252 || (has_pairs && from(Some(b"kr")) != encoding) }
    }
}

/// chardetng takes all valid UTF-8 for UTF-8, but `치킨` in CP949 is also `ġŲ`. Real accented letters have plain ones
/// in their words.
fn spells_hangul_too(sample: &[u8]) -> bool {
    let words = sample.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let is_hangul = |word: &[u8]| word.chunks(2).all(|pair| matches!(pair, [0xc3..=0xc8, 0xa1..=0xbf]));
    !sample.is_ascii() && words.filter(|word| !word.is_ascii()).all(is_hangul)
}

/// One damaged byte makes chardetng rule out UTF-8. Decoded as UTF-8, the file is refused at that byte's line.
fn is_mostly_utf_8(sample: &[u8]) -> bool {
    let valid = sample.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii());
    valid.count() >= sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count()
}

/// Takes the Encoding Standard's labels, and the names from Windows and Python that it lacks.
pub fn named(name: &str) -> Result<&'static Encoding, Cause> {
    let label = match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "cp949" | "ms949" | "uhc" | "euckr" => "euc-kr",
        "cp932" => "shift_jis",
        "utf8" | "utf8sig" => "utf-8",
        "utf16" | "utf16le" => "utf-16le",
        "utf16be" => "utf-16be",
        "latin1" => "latin1",
        _ => name,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| Cause::UnknownEncoding(name.to_owned()))
}

pub fn name_of(encoding: &'static Encoding) -> &'static str {
    // What the Encoding Standard calls EUC-KR is Windows' superset of it.
    if encoding == EUC_KR { "CP949" } else { encoding.name() }
}
