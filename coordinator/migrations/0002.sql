-- Agents and workflows.

ALTER TABLE datasets ADD COLUMN document_count BIGINT NOT NULL DEFAULT 0;

-- For a run that a job of another has started: the run at the top.
ALTER TABLE runs ADD COLUMN root BIGINT;
CREATE INDEX runs_by_root ON runs (root) WHERE root IS NOT NULL;

-- Those besides a run's own `dataset`.
CREATE TABLE dataset_uses (
    owner BIGINT NOT NULL, -- a run, a workflow for its draft, or a workflow's negative for its versions
    dataset BIGINT NOT NULL,
    PRIMARY KEY (owner, dataset)
);
CREATE INDEX dataset_uses_by_dataset ON dataset_uses (dataset);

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

CREATE TABLE workflows (
    id BIGINT PRIMARY KEY,
    space TEXT NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    revision BIGINT NOT NULL,
    draft BLOB NOT NULL,
    run BIGINT, -- set for the canvas that a run has for itself, which is in no list and goes with that run
    UNIQUE (space, name)
);
CREATE INDEX workflows_by_run ON workflows (run);

CREATE TABLE versions (
    workflow BIGINT NOT NULL,
    version BIGINT NOT NULL,
    visibility BIGINT NOT NULL,
    author TEXT NOT NULL, -- a key's id
    created_at BIGINT NOT NULL,
    file BLOB NOT NULL,
    PRIMARY KEY (workflow, version)
);

-- What each node of a draft gave when an agent last ran it.
CREATE TABLE node_results (
    workflow BIGINT NOT NULL,
    lineage BLOB NOT NULL, -- the hash of the node and of all that is upstream of it
    input BLOB NOT NULL, -- the hash of the workflow's input
    outputs BLOB NOT NULL,
    PRIMARY KEY (workflow, lineage)
);

CREATE TABLE presets (
    space TEXT NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    spec BLOB NOT NULL,
    PRIMARY KEY (space, name)
);

-- Each has further tables for its chunks, which are made with the first of them.
CREATE TABLE vector_stores (
    id BIGINT PRIMARY KEY,
    space TEXT NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    model TEXT NOT NULL,
    model_id TEXT NOT NULL,
    UNIQUE (space, name)
);

CREATE TABLE vector_documents (
    store BIGINT NOT NULL,
    id BIGINT NOT NULL, -- from the hash of its name and its text
    name TEXT NOT NULL,
    chunks BIGINT NOT NULL,
    is_whole BIGINT NOT NULL,
    PRIMARY KEY (store, id)
);
CREATE INDEX vector_documents_by_name ON vector_documents (store, name);
