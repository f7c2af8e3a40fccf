-- One schema for SQLite and Postgres. Times are Unix milliseconds and amounts are microcredits. BLOB columns
-- hold the records of proto/rowcall/internal/stored.proto. Cells and answers stand only there, since Postgres
-- text cannot hold a NUL.

-- The lease of the one coordinator that dispatches. `beats` rises with each of its transactions.
CREATE TABLE leader (
    term BIGINT NOT NULL,
    holder BIGINT NOT NULL,
    beats BIGINT NOT NULL
);
INSERT INTO leader VALUES (0, 0, 0);

-- A space's row is also its lock. Whoever takes it raises `last_serial`, and whoever steers a run raises `revision`.
CREATE TABLE spaces (
    name TEXT PRIMARY KEY,
    granted BIGINT, -- the balance is granted - charged; NULL is unlimited
    charged BIGINT NOT NULL DEFAULT 0,
    last_serial BIGINT NOT NULL DEFAULT 0,
    revision BIGINT NOT NULL DEFAULT 0
);
INSERT INTO spaces (name) VALUES ('default');

CREATE TABLE grants (
    space TEXT NOT NULL REFERENCES spaces,
    serial BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (space, serial)
);

-- The ledger. It outlives the runs that it names.
CREATE TABLE charges (
    space TEXT NOT NULL,
    run BIGINT NOT NULL,
    day BIGINT NOT NULL, -- days since 1970, UTC
    kind TEXT NOT NULL, -- 'model', 'tool', or 'unconfirmed' for calls that were lost and not charged
    name TEXT NOT NULL,
    calls BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (space, run, day, kind, name)
);

CREATE TABLE api_keys (
    id BIGINT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    space TEXT NOT NULL REFERENCES spaces,
    role BIGINT NOT NULL,
    name TEXT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL
);

-- Requests that came with an idempotency key.
CREATE TABLE requests (
    space TEXT NOT NULL,
    key_hash BLOB NOT NULL,
    request_hash BLOB NOT NULL,
    run BIGINT NOT NULL,
    disposition BIGINT NOT NULL,
    PRIMARY KEY (space, key_hash)
);
CREATE INDEX requests_by_run ON requests (run);

CREATE TABLE datasets (
    id BIGINT PRIMARY KEY,
    space TEXT NOT NULL REFERENCES spaces,
    serial BIGINT NOT NULL DEFAULT 0,
    fingerprint BLOB, -- NULL while it is being uploaded or removed, which hides it
    name TEXT NOT NULL,
    row_count BIGINT NOT NULL DEFAULT 0,
    is_temporary BIGINT NOT NULL DEFAULT 1,
    created_at BIGINT NOT NULL,
    touched_at BIGINT NOT NULL,
    column_names BLOB NOT NULL
);
CREATE UNIQUE INDEX datasets_by_fingerprint ON datasets (space, fingerprint);
CREATE INDEX datasets_by_serial ON datasets (space, serial);

-- Consecutive rows of a dataset, ending with `last_row`.
CREATE TABLE chunks (
    dataset BIGINT NOT NULL,
    last_row BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (dataset, last_row)
);

CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    space TEXT NOT NULL REFERENCES spaces,
    serial BIGINT NOT NULL,
    fingerprint BLOB NOT NULL,
    recipe BLOB NOT NULL, -- equal for runs that can take over each other's answers
    dataset BIGINT REFERENCES datasets,
    model TEXT NOT NULL,
    row_count BIGINT NOT NULL,
    fresh BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Changed under the space's lock.
    state BIGINT NOT NULL, -- a RunState: 1 is running; 0 hides a run that is being removed, -1 one that is being made
    pause_cause BIGINT NOT NULL DEFAULT 0,
    reason TEXT NOT NULL DEFAULT '',
    budget BIGINT,
    priority BIGINT NOT NULL,
    owner TEXT NOT NULL, -- who dispatches it: 'server', or one embedded command
    retry BIGINT NOT NULL DEFAULT 0, -- 1 asks the owner to reopen the failed rows
    changed_at BIGINT NOT NULL,
    -- Changed by the owner.
    progress BLOB NOT NULL,
    held BIGINT NOT NULL DEFAULT 0,
    leased BIGINT NOT NULL DEFAULT 0,
    active BIGINT NOT NULL DEFAULT 0 -- 1 from the moment it is set running until its owner finds it at rest
);
CREATE INDEX runs_by_serial ON runs (space, serial);
CREATE INDEX runs_by_fingerprint ON runs (space, fingerprint, serial);
CREATE INDEX runs_by_recipe ON runs (space, recipe, serial);
CREATE INDEX runs_by_dataset ON runs (dataset);
CREATE INDEX runs_active ON runs (space) WHERE active = 1;

-- Apart from `runs`, which is rewritten with every batch.
CREATE TABLE plans (
    run BIGINT PRIMARY KEY,
    spec BLOB NOT NULL,
    plan BLOB NOT NULL
);

-- The state of 64 consecutive rows of a run: one bit a row in each mask, and the jobs that are open, with their
-- attempts, holds and parking. A row with no bit in `ended` and no job has yet to start.
CREATE TABLE pages (
    run BIGINT NOT NULL,
    page BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    stepped BIGINT NOT NULL, -- has steps
    jobs BLOB NOT NULL,
    PRIMARY KEY (run, page)
);

-- The journal, only ever appended to. A record holds what one transaction learned about one page, and
-- `serial` is the number of its last entry in the run.
CREATE TABLE steps (
    run BIGINT NOT NULL,
    page BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, page, serial)
);

CREATE TABLE results (
    run BIGINT NOT NULL,
    page BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, page, serial)
);
CREATE INDEX results_by_serial ON results (run, serial);
