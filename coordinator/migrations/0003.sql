-- The console, autoscaling and quicker reuse.

-- A run's totals over time.
CREATE TABLE samples (
    run BIGINT NOT NULL,
    taken_at BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    charged BIGINT NOT NULL,
    PRIMARY KEY (run, taken_at)
);

-- The workers and the demand for them, as the leader last saw it: no record, or one.
CREATE TABLE fleet (
    data BLOB NOT NULL
);

CREATE TABLE custom_tools (
    space TEXT NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    tool BLOB NOT NULL,
    PRIMARY KEY (space, name)
);

-- Four bytes of the hash of each row's request, for a block of a run's rows. Only a cache, which spares reuse the rows.
CREATE TABLE digests (
    run BIGINT NOT NULL,
    block BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (run, block)
);
