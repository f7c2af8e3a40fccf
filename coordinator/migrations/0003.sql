-- The console and autoscaling.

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
