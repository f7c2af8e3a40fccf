//! Cells that a model gets as an image or a PDF. In a job, each is a URL: a data URL, or one for the provider to fetch.

pub const PDF: &str = "application/pdf";
pub const MEDIA_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", PDF];

/// A file's tokens depend on its pixels or pages and on the model. These are the most that any model is known to
/// count for an image, and the longest context.
const WORST_IMAGE_TOKENS: i64 = 50_000;
const WORST_PDF_TOKENS: i64 = 1_000_000;
const USUAL_IMAGE_TOKENS: i64 = 1_200;
const USUAL_PDF_TOKENS: i64 = 10_000;
/// A small PDF has few pages.
const PDF_BYTES_PER_TOKEN: i64 = 20;

pub fn is_data_url(cell: &str) -> bool {
    File::parse(cell).is_some_and(|file| file.inline.is_some())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct File<'a> {
    pub url: &'a str,
    pub is_pdf: bool,
    /// The media type and the Base64 text of a data URL.
    pub inline: Option<(&'a str, &'a str)>,
}

impl<'a> File<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let url = cell.trim();
        if url.starts_with("https://") || url.starts_with("http://") {
            let path = url.split(['?', '#']).next().unwrap_or_default();
            let is_pdf = path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("pdf"));
            return Some(Self { url, is_pdf, inline: None });
        }
        let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
        MEDIA_TYPES.contains(&media_type).then_some(Self {
            url,
            is_pdf: media_type == PDF,
            inline: Some((media_type, data)),
        })
    }

    pub fn worst_tokens(self) -> i64 {
        if self.is_pdf { WORST_PDF_TOKENS } else { WORST_IMAGE_TOKENS }
    }

    pub fn usual_tokens(self) -> i64 {
        let by_size = self.inline.map_or(USUAL_PDF_TOKENS, |(_, data)| data.len() as i64 / PDF_BYTES_PER_TOKEN);
        if self.is_pdf { by_size.clamp(USUAL_IMAGE_TOKENS, USUAL_PDF_TOKENS) } else { USUAL_IMAGE_TOKENS }
    }
}
