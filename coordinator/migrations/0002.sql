-- Agents: the datasets and files that their tools read, and the tools that workers have.

ALTER TABLE datasets ADD COLUMN document_count BIGINT NOT NULL DEFAULT 0;

-- A run's datasets besides the one in `runs`.
CREATE TABLE run_references (
    run BIGINT NOT NULL,
    dataset BIGINT NOT NULL,
    PRIMARY KEY (run, dataset)
);
CREATE INDEX run_references_by_dataset ON run_references (dataset);

-- The bytes are in the file store, under the space and the id.
CREATE TABLE files (
    id BIGINT PRIMARY KEY,
    space TEXT NOT NULL,
    sha256 TEXT, -- NULL while it is being uploaded or removed, which hides it
    check_at BIGINT NOT NULL -- when to remove it unless it has a use; 1 if it is known to have one, 0 once it is to go
);
CREATE UNIQUE INDEX files_by_sha256 ON files (space, sha256);
CREATE INDEX files_by_check ON files (check_at);

CREATE TABLE file_uses (
    owner BIGINT NOT NULL, -- a dataset or a run
    sha256 TEXT NOT NULL,
    space TEXT NOT NULL,
    PRIMARY KEY (owner, sha256)
);
CREATE INDEX file_uses_by_file ON file_uses (space, sha256);

-- What a cluster's workers last said that they have: no record, or one.
CREATE TABLE toolkit (
    data BLOB NOT NULL
);
