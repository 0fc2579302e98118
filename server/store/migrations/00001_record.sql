-- One schema serves SQLite and PostgreSQL. Times are microseconds since 1970 UTC.
-- Columns named packed_* are zstd frames, and come last so that SQLite can skip them.

-- +goose Up
CREATE TABLE snapshot (
    id            TEXT PRIMARY KEY, -- the SHA-256 of the unpacked quotes
    snapshot_time BIGINT NOT NULL,
    use_time      BIGINT NOT NULL,  -- when it was last stored
    uploaded      BOOLEAN NOT NULL, -- stored for its own sake, not only with a calibration
    packed_quotes BYTEA NOT NULL
);

CREATE TABLE calibration (
    id            TEXT PRIMARY KEY, -- sorts by creation
    create_time   BIGINT NOT NULL,
    origin        TEXT NOT NULL,
    underlying    TEXT NOT NULL,
    snapshot_id   TEXT NOT NULL REFERENCES snapshot,
    snapshot_time BIGINT NOT NULL,
    target_kind   TEXT NOT NULL,
    target_date   TEXT NOT NULL,
    published     BOOLEAN NOT NULL,
    packed_result BYTEA NOT NULL,
    packed_detail BYTEA NOT NULL
);
CREATE INDEX calibration_by_underlying ON calibration (underlying, id);
CREATE INDEX calibration_by_target ON calibration (target_date, id);
CREATE INDEX calibration_by_snapshot_time ON calibration (snapshot_time);
CREATE INDEX calibration_by_snapshot ON calibration (snapshot_id);
CREATE INDEX calibration_by_age ON calibration (origin, create_time);

CREATE TABLE publication (
    underlying     TEXT PRIMARY KEY,
    calibration_id TEXT NOT NULL REFERENCES calibration DEFERRABLE INITIALLY DEFERRED,
    snapshot_time  BIGINT NOT NULL
);

CREATE TABLE request (
    scope       TEXT NOT NULL,
    id          TEXT NOT NULL,
    hash        TEXT NOT NULL,
    resource_id TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX request_by_resource ON request (resource_id);

CREATE TABLE calendar_change (
    revision    BIGINT PRIMARY KEY,
    create_time BIGINT NOT NULL,
    change      TEXT NOT NULL -- JSON
);

CREATE TABLE trained_model (
    id             TEXT PRIMARY KEY,
    create_time    BIGINT NOT NULL,
    description    TEXT NOT NULL, -- JSON
    packed_weights BYTEA NOT NULL
);

CREATE TABLE job (
    id            TEXT PRIMARY KEY, -- sorts by creation
    kind          TEXT NOT NULL,
    title         TEXT NOT NULL,
    state         TEXT NOT NULL,
    revision      BIGINT NOT NULL,
    stage         INTEGER NOT NULL,
    stage_count   INTEGER NOT NULL,
    stage_name    TEXT NOT NULL,
    parts_done    INTEGER NOT NULL,
    part_count    INTEGER NOT NULL,
    failure       TEXT,             -- JSON
    version       TEXT,             -- of the program that first worked on it
    create_time   BIGINT NOT NULL,
    update_time   BIGINT NOT NULL
);
CREATE INDEX job_by_state ON job (state, id);

CREATE TABLE job_data (
    job_id        TEXT PRIMARY KEY REFERENCES job ON DELETE CASCADE,
    packed_spec   BYTEA NOT NULL,
    packed_result BYTEA
);

CREATE TABLE job_snapshot (
    job_id      TEXT NOT NULL REFERENCES job ON DELETE CASCADE,
    snapshot_id TEXT NOT NULL REFERENCES snapshot,
    PRIMARY KEY (snapshot_id, job_id)
);
CREATE INDEX job_snapshot_by_job ON job_snapshot (job_id);

-- The working state of unfinished jobs.
CREATE TABLE job_part (
    job_id            TEXT NOT NULL REFERENCES job ON DELETE CASCADE,
    stage             INTEGER NOT NULL,
    part              INTEGER NOT NULL,
    delivery_id       BIGINT NOT NULL, -- its row in the queue
    done              BOOLEAN NOT NULL DEFAULT FALSE,
    beats             BIGINT NOT NULL DEFAULT 0,
    losses            INTEGER NOT NULL DEFAULT 0, -- workers lost since the last checkpoint
    progress          DOUBLE PRECISION NOT NULL DEFAULT 0,
    packed_checkpoint BYTEA,
    packed_output     BYTEA,
    PRIMARY KEY (job_id, stage, part)
);
CREATE INDEX job_part_by_delivery ON job_part (delivery_id);
