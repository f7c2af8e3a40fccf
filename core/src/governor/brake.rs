//! The window and the rate that keep calls within a limit which only refusals have shown.
//!
//! The limit may be on calls in flight or on a rate, and a refusal cuts the one that was holding calls back. What the
//! provider took between two refusals says what its rate is. Answers raise both again: so slowly that few calls are
//! refused, and ever faster once refusals stay away.
//!
//! The constants were fitted together against `simulation`. After changing one, run its tests and `bench/run`.

use super::{
    Ticket,
    noise::{Noise, Stretch},
};

/// What an answer adds, as a part of the whole: usually, during a trial for noise, and at the most.
const GROWTH: f64 = 0.0013;
const TRIAL_GROWTH: f64 = 0.3;
const FASTEST_GROWTH: f64 = 1.0;
/// A cut leaves this part of the rate, and no more than a little above what the provider was taking.
const RATE_CUT: f64 = 0.84;
const ABOVE_TAKEN: f64 = 1.16;
/// After a cut of the rate no call starts for this long, so that the provider's allowance is not left at zero.
const BREATH: f64 = 5.0;
const WINDOW_CUT: f64 = 0.988;
/// A window grows at least as fast as one of this width.
const NARROW: f64 = 30.0;
/// A window this wide is fine enough to keep a rate too.
const WIDE: f64 = 64.0;
/// The leader's count of the calls in flight is off by less than this, since some are on their way.
const CROWD_BLUR: usize = 3;
/// While the window holds calls back, the rate is this far above theirs, and only keeps them from bunching.
const HEADROOM: f64 = 3.0;
/// However fast the answers come, undoing a cut takes this long, so that refusals can be heard in time.
const SHORTEST_CYCLE: f64 = 700.0;
/// Fewer calls than this taken for each refusal say that the last cut was not enough.
const CLOSE: f64 = 20.0;

/// Patience is the number of answers without a refusal after which growth speeds up. It is short where a cut rests
/// on little: it goes by the crowd of a first refusal, and later by the square of the calls taken for each refusal.
const PATIENCE: f64 = 400.0;
const LEAST_PATIENCE: f64 = 0.25;
const FIRST_PATIENCE: f64 = 5.0;
const LATER_PATIENCE: f64 = 9.0;
/// Where calls are few, it is the answers of this long, but no fewer than these.
const LONGEST_PATIENCE: f64 = 8_000.0;
const SLOW_PATIENCE: f64 = 30.0;
/// How often growth doubles with each further patience's worth of answers.
const HURRY: f64 = 2.6;
/// The brake comes off after growing this many times over.
const RELEASE: f64 = 64.0;

/// Between calls while every one is refused.
const SHORTEST_GAP: f64 = 140.0;
const LONGEST_GAP: f64 = 3_500.0;
/// A provider that takes nothing for this long counts its limit over whole periods.
const LONG_CLOSED: f64 = 5.0;
/// One that takes nothing for this long, and this many calls, has shown no limit that is worth creeping up to.
const OUTAGE: f64 = 650.0;
const OUTAGE_REFUSALS: i64 = 3;
/// For this many cuts after that, a rate below this is not trusted either.
const SHAKEN_CUTS: u32 = 3;
const STALLED: f64 = 0.02;
/// Starts that were missed for up to this long may be made up.
const SLACK: f64 = 25.0;
/// Seconds of trouble cannot show that a limit is a few calls a minute: cuts put calls no further apart than the
/// first of these, or the second's part of the time that the trouble has lasted.
const SLOWEST_AT_FIRST: f64 = 5.0;
const SLOWEST_PART: f64 = 0.11;

/// A refusal, with what the governor knew when it heard of it.
pub struct Refusal<'a> {
    pub ticket: &'a Ticket,
    /// The provider's `Retry-After`, if it gave one.
    pub retry_after: Option<i64>,
    /// All calls so far.
    pub sent: i64,
    pub call_time: f64,
    pub now: i64,
}

/// A moment, and the calls that the provider had taken by then.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub at: i64,
    pub taken: i64,
}

pub struct Brake {
    window: f64,
    /// Calls in a millisecond.
    rate: f64,
    /// After refusals with nothing taken between them, calls start this far apart. It halves with each.
    gap: f64,
    next_start: f64,
    /// The refusals that led to the last cut and to the one before.
    cut: Mark,
    earlier_cut: Mark,
    /// Calls up to this one were sent before the latest refusal was heard of.
    sent_unaware: i64,
    /// Since the last cut.
    refused: i64,
    closed_for: i64,
    answered: usize,
    widest_answered: usize,
    /// Whether the last cut was of the window, and how far such cuts have lately failed to end the refusals.
    cut_window: bool,
    misjudged: i32,
    /// There has been just one refusal, so any wider crowd that the provider took was not too wide.
    is_lone: bool,
    /// Since the last refusal.
    answers: f64,
    grown: f64,
    patience: f64,
    /// Cuts still to go since an outage.
    shaken: u32,
    /// Cuts in a row that came close behind the last, and since when.
    close_cuts: u32,
    trouble_since: i64,
}

impl Mark {
    fn rate_since(self, earlier: Self) -> f64 {
        (self.taken - earlier.taken).max(1) as f64 / (self.at - earlier.at).max(1) as f64
    }
}

impl Brake {
    pub fn new(refusal: &Refusal<'_>, busy_since: Mark, mark: Mark) -> Self {
        let crowd = refusal.ticket.crowd as f64;
        let rate = HEADROOM * crowd / refusal.call_time;
        Self {
            window: (crowd - 1.0).max(1.0),
            rate,
            gap: 0.0,
            next_start: 0.0,
            cut: mark,
            earlier_cut: busy_since,
            sent_unaware: refusal.sent,
            refused: 1,
            answered: 0,
            widest_answered: 0,
            cut_window: false,
            misjudged: 0,
            is_lone: true,
            closed_for: 0,
            answers: 0.0,
            grown: 1.0,
            patience: (LEAST_PATIENCE + FIRST_PATIENCE * crowd).min(PATIENCE),
            shaken: 0,
            close_cuts: 0,
            trouble_since: mark.at,
        }
    }

    pub fn window(&self) -> usize {
        self.window as usize
    }

    pub fn next_start(&self) -> i64 {
        self.next_start.ceil() as i64
    }

    pub fn is_outgrown(&self) -> bool {
        self.grown > RELEASE
    }

    pub fn count_start(&mut self, ticket: &Ticket) {
        let now = ticket.at as f64;
        self.gap /= 2.0;
        self.next_start =
            (self.next_start.max(now - SLACK) + 1.0 / self.rate).max(if self.gap < 1.0 { 0.0 } else { now + self.gap });
    }

    fn is_outage(&self) -> bool {
        self.closed_for as f64 > OUTAGE && self.refused >= OUTAGE_REFUSALS
    }

    pub fn grow(&mut self, ticket: &Ticket, call_time: f64, is_on_trial: bool) {
        (self.answered, self.widest_answered) = (self.answered + 1, self.widest_answered.max(ticket.crowd));
        if self.is_lone && ticket.crowd as f64 > self.window {
            self.rate *= ticket.crowd as f64 / self.window;
            self.window = ticket.crowd as f64;
        }
        self.rate = self.rate.min(HEADROOM * self.window / call_time);
        let weight = (50.0 / (self.rate * SHORTEST_CYCLE)).clamp(0.02, 1.0);
        let mut growth = GROWTH;
        // Only the answer to a call that was sent after the last refusal says that refusals have ended.
        if ticket.sent.calls > self.sent_unaware {
            self.answers += weight;
            // No more than a doubling for each round of calls.
            let round = (ticket.crowd as f64).max(self.rate * SHORTEST_CYCLE / 2.0);
            let fastest = (0.7 / weight / round).clamp(GROWTH, FASTEST_GROWTH);
            let hurried =
                if is_on_trial { TRIAL_GROWTH } else { GROWTH * (HURRY * (self.answers / self.patience - 1.0)).exp2() };
            growth = hurried.clamp(GROWTH, fastest);
        }
        growth *= weight;
        self.window += growth * self.window.max(NARROW);
        self.rate *= 1.0 + growth;
        self.grown *= 1.0 + growth;
    }

    pub fn hear(&mut self, refusal: &Refusal<'_>, mark: Mark, noise: &mut Noise) {
        let number = refusal.ticket.sent.calls;
        if number > self.sent_unaware + 1 {
            self.slow_down(refusal, mark, noise);
        } else if number > self.sent_unaware
            && self.misjudged < 0
            && self.refused <= 1
            && refusal.ticket.crowd as f64 >= self.window.floor()
        {
            // The limit is on calls in flight, and the last cut left one too many.
            self.window = (self.window - 1.0).max(1.0);
        } else if number > self.sent_unaware {
            self.closed_for = refusal.now - self.cut.at;
            let longest = refusal.retry_after.map_or(LONGEST_GAP, |wait| (wait as f64).min(LONGEST_GAP));
            self.gap = (self.closed_for as f64 / 2.0).max(SHORTEST_GAP).min(longest);
            self.next_start = self.next_start.max(refusal.now as f64 + self.gap);
            if self.is_outage() {
                self.patience = LEAST_PATIENCE;
            }
        }
        if number > self.sent_unaware {
            (self.sent_unaware, self.answers, self.grown) = (refusal.sent, 0.0, 1.0);
        }
        (self.refused, self.is_lone) = (self.refused + 1, false);
    }

    fn slow_down(&mut self, refusal: &Refusal<'_>, mark: Mark, noise: &mut Noise) {
        let (crowd, taken) = (refusal.ticket.crowd as f64, (mark.taken - self.cut.taken).max(0));
        let mut taken_rate = mark.rate_since(self.cut);
        let was_closed = self.closed_for as f64 > LONG_CLOSED;
        if was_closed {
            taken_rate = taken_rate.max(mark.rate_since(self.earlier_cut));
        }
        let is_close = (taken as f64) < CLOSE * self.refused as f64;
        // A limit on calls in flight refuses only the widest crowd. Where that proves wrong, a close cut follows.
        if self.cut_window {
            self.misjudged = (self.misjudged + if is_close { 2 } else { -1 }).clamp(-2, 4);
        }
        let blur = if is_close || self.misjudged > 0 { 0 } else { CROWD_BLUR };
        let is_widest = refusal.ticket.crowd + blur > self.widest_answered && 2 * self.answered > refusal.ticket.crowd;
        let was_full = is_widest || crowd >= self.window.floor().clamp(2.0, WIDE);
        if !is_close {
            // It is out of date after a trial.
            self.rate = self.rate.max(taken_rate);
        }

        self.cut_window = was_full;
        if was_full {
            self.window = (crowd - 1.0).min(WINDOW_CUT * self.window).max(1.0);
        } else if is_close && crowd > 1.0 {
            self.window = self.window.min((crowd - 1.0).max(taken_rate * refusal.call_time));
        }
        if !was_full || (is_close && !is_widest && (was_closed || self.close_cuts > 0)) {
            // A few calls say little about the rate, and a long climb says less than its end does.
            let doubt = if taken < 4 || self.grown > 2.0 { (self.rate / 2.0).min(4.0 * taken_rate) } else { 0.0 };
            let slowest = SLOWEST_AT_FIRST.max((mark.at - self.trouble_since) as f64 * SLOWEST_PART);
            let lowest = 1.0 / refusal.retry_after.map_or(slowest, |wait| slowest.min(wait.max(1_000) as f64));
            self.rate = (RATE_CUT * self.rate).min((ABOVE_TAKEN * taken_rate).max(doubt)).max(lowest.min(self.rate));
            self.next_start = self.next_start.max(refusal.now as f64 + BREATH);
        }

        let stretch =
            Stretch { taken: taken as f64, refused: self.refused as f64, time: (mark.at - self.cut.at) as f64 };
        noise.count_cut(stretch, self.window < 3.0, refusal.now);
        self.shaken = if self.is_outage() { SHAKEN_CUTS } else { self.shaken.saturating_sub(1) };
        let taken_for_each =
            if self.shaken > 0 && self.rate < STALLED { 0.0 } else { taken as f64 / self.refused as f64 };
        self.patience = (LEAST_PATIENCE + LATER_PATIENCE * taken_for_each * taken_for_each).min(PATIENCE);
        self.patience = self.patience.min((self.rate * LONGEST_PATIENCE).max(SLOW_PATIENCE));
        self.close_cuts = if is_close { self.close_cuts + 1 } else { 0 };
        if !is_close && self.rate * SLOWEST_AT_FIRST > 1.0 {
            self.trouble_since = mark.at;
        }
        (self.earlier_cut, self.cut, self.refused, self.closed_for) = (self.cut, mark, 0, 0);
        (self.answered, self.widest_answered) = (0, 0);
    }
}
