//! Ranks documents and rows by their best page: BM25, times a reward for holding more of the query's words.

use tantivy::{
    Score, TERMINATED, Term,
    query::{Bm25StatisticsProvider, BooleanQuery, BoostQuery, EnableScoring, TermQuery},
    schema::{Field, IndexRecordOption},
};

use super::{
    Index, Query,
    index::{NO_PAGE, NUMBERS, TEXT},
    query::Form,
};

const PAGES_PER_HIT: usize = 3;

type Tree = Box<dyn tantivy::query::Query>;

/// A document or a row.
pub struct Hit {
    /// Which of the searched indexes it is in.
    pub index: usize,
    pub item: u64,
    /// Its best pages, best first.
    pub pages: Vec<(Score, u64)>,
    score: Score,
}

pub fn rank(indexes: &[&Index], query: &Query, limit: usize) -> tantivy::Result<Vec<Hit>> {
    let words: Vec<_> = query.words.iter().map(|forms| word_tree(query, forms)).collect();
    let together = Together(indexes);
    let mut hits = Vec::new();
    for (index, Index { searcher, .. }) in indexes.iter().enumerate() {
        let scoring = EnableScoring::enabled_from_statistics_provider(&together, searcher);
        let weights = words.iter().map(|word| word.weight(scoring)).collect::<Result<Vec<_>, _>>()?;
        for segment in searcher.segment_readers() {
            let (items, pages) = (segment.fast_fields().u64(NUMBERS[0])?, segment.fast_fields().u64(NUMBERS[1])?);
            let mut scorers = weights.iter().map(|word| word.scorer(segment, 1.0)).collect::<Result<Vec<_>, _>>()?;
            while let Some(entry) = scorers.iter().map(|word| word.doc()).min().filter(|&entry| entry != TERMINATED) {
                let (mut sum, mut matched): (Score, Score) = (0.0, 0.0);
                for word in scorers.iter_mut().filter(|word| word.doc() == entry) {
                    sum += word.score();
                    matched += 1.0;
                    word.advance();
                }
                let score = sum * matched * matched.sqrt();
                if hits.get(limit - 1).is_none_or(|worst: &Hit| score >= worst.score)
                    && let Some((item, page)) = items.first(entry).zip(pages.first(entry))
                {
                    admit(&mut hits, index, item, page, score);
                    hits.truncate(limit);
                }
            }
        }
    }
    Ok(hits)
}

fn admit(hits: &mut Vec<Hit>, index: usize, item: u64, page: u64, score: Score) {
    let known = hits.iter().position(|hit| (hit.index, hit.item) == (index, item));
    let mut hit = known.map_or(Hit { index, item, pages: Vec::new(), score }, |at| hits.remove(at));
    hit.score = hit.score.max(score);
    if page != NO_PAGE && !hit.pages.iter().any(|&(best, other)| other == page && best >= score) {
        hit.pages.retain(|&(_, other)| other != page);
        let place = hit.pages.partition_point(|&(other, _)| other >= score);
        hit.pages.insert(place, (score, page));
        hit.pages.truncate(PAGES_PER_HIT);
    }
    let place = hits.partition_point(|other| (other.score, (index, item)) > (hit.score, (other.index, other.item)));
    hits.insert(place, hit);
}

fn word_tree(query: &Query, forms: &[Form]) -> Tree {
    let term = |&number: &usize| -> Tree {
        let term = Term::from_field_text(TEXT, &query.terms[number].to_string());
        Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
    };
    let part = |terms: &Vec<usize>| -> Tree { Box::new(BooleanQuery::union(terms.iter().map(term).collect())) };
    let form = |form: &Form| -> Tree {
        let all = BooleanQuery::intersection(form.parts.iter().map(part).collect());
        // A long word has more parts, but is still one word.
        Box::new(BoostQuery::new(Box::new(all), form.weight / form.parts.len() as Score))
    };
    Box::new(BooleanQuery::union(forms.iter().map(form).collect()))
}

/// The statistics of all searched indexes, which make their scores comparable.
struct Together<'a>(&'a [&'a Index]);

impl Bm25StatisticsProvider for Together<'_> {
    fn total_num_tokens(&self, field: Field) -> tantivy::Result<u64> {
        self.0.iter().map(|index| index.searcher.total_num_tokens(field)).sum()
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        self.0.iter().map(|index| index.searcher.total_num_docs()).sum()
    }

    fn doc_freq(&self, term: &Term) -> tantivy::Result<u64> {
        self.0.iter().map(|index| index.searcher.doc_freq(term)).sum()
    }
}
