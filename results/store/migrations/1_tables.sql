-- Start with the views at the end: results, metrics and provenance.
-- Times are UTC. A metric's NULL value is NaN, which SQLite cannot hold.

CREATE TABLE sweeps (
  key          INTEGER PRIMARY KEY AUTOINCREMENT,
  name         TEXT NOT NULL UNIQUE,
  state        TEXT NOT NULL CHECK (state IN ('active', 'paused', 'done', 'cancelled', 'aborted')),
  reason       TEXT NOT NULL DEFAULT '',   -- why it is in that state, unless by request or by running out of trials
  command      BOOLEAN NOT NULL,           -- a user's program, not the built-in trainer
  method       TEXT NOT NULL,
  metric       TEXT NOT NULL DEFAULT '',
  goal         TEXT NOT NULL DEFAULT '',   -- minimize or maximize
  sets         TEXT NOT NULL DEFAULT '[]', -- JSON: its --set arguments
  data         TEXT NOT NULL DEFAULT '',   -- fingerprint of its data
  synthetic    BOOLEAN NOT NULL DEFAULT 0, -- some of that data is synthetic
  code         TEXT NOT NULL DEFAULT '',   -- the fingerprint that a command's next attempt must have
  changed_code TEXT NOT NULL DEFAULT '',   -- the other fingerprint that paused it
  drawing      BOOLEAN NOT NULL DEFAULT 0, -- its search may draw more
  cap          INTEGER NOT NULL DEFAULT 0, -- the most trials that its search will make; 0 if open-ended
  checkpoint_every REAL NOT NULL,          -- seconds
  revision     INTEGER NOT NULL DEFAULT 1, -- rises when what its workers must know changes
  edits        INTEGER NOT NULL DEFAULT 0, -- rises when a command changes it, so that a coordinator rereads it
  coordinator  TEXT NOT NULL DEFAULT '',   -- the one last asked to run it; a standing one runs every sweep
  created      DATETIME NOT NULL,
  updated      DATETIME NOT NULL
);

CREATE TABLE definitions ( -- the bulky part of a sweep, apart so that its row is cheap to update
  sweep      INTEGER PRIMARY KEY REFERENCES sweeps ON DELETE CASCADE,
  definition TEXT NOT NULL, -- JSON: the sweep file as it was run
  manifest   TEXT           -- JSON: its list of data files
);

CREATE TABLE trials ( -- one row for each identity, however many sweeps share it
  key      INTEGER PRIMARY KEY AUTOINCREMENT,
  id       TEXT NOT NULL UNIQUE,
  params   TEXT NOT NULL,              -- JSON
  seed     INTEGER NOT NULL,
  data     TEXT NOT NULL DEFAULT '',   -- fingerprint of its data
  lineage  TEXT,                       -- equal for trials that differ in their length alone
  steps    INTEGER NOT NULL DEFAULT 0, -- its length; 0 if unknown
  state    TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'failed')),
  step     INTEGER NOT NULL DEFAULT 0, -- the latest step reported
  attempts INTEGER NOT NULL DEFAULT 0, -- also the number of the only attempt that may write
  failures INTEGER NOT NULL DEFAULT 0, -- attempts that count against its retries
  error    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX trials_by_lineage ON trials (lineage) WHERE lineage IS NOT NULL;

CREATE TABLE sweep_trials ( -- a trial as one sweep sees it
  sweep     INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
  trial     INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  position  INTEGER NOT NULL,           -- the order of the file, or of the search
  label     TEXT NOT NULL DEFAULT '',   -- shared by the seeds of a configuration
  title     TEXT NOT NULL DEFAULT '',   -- tells it from the sweep's other trials
  config    TEXT NOT NULL,              -- equal for trials that differ in their seed alone
  published TEXT,                       -- JSON: metric -> the value in the paper
  draw      TEXT,                       -- JSON: the point that a search drew
  state     TEXT NOT NULL               -- that of the trial, unless this sweep stopped or cancelled it
    CHECK (state IN ('queued', 'running', 'done', 'stopped', 'failed', 'cancelled')),
  paused    BOOLEAN NOT NULL DEFAULT 0,
  end_step  INTEGER,                    -- where this sweep stopped or cancelled it; another may take it further
  PRIMARY KEY (sweep, trial)
) WITHOUT ROWID;
CREATE INDEX sweep_trials_by_state ON sweep_trials (sweep, state, paused, position);
CREATE INDEX sweep_trials_by_trial ON sweep_trials (trial);

CREATE TABLE replaced_trials ( -- results that a new version of a sweep dropped from its table
  sweep INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE,
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  label TEXT NOT NULL,
  PRIMARY KEY (trial, sweep)
) WITHOUT ROWID;

CREATE TABLE attempts ( -- one run of a trial's process
  trial      INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  number     INTEGER NOT NULL,           -- from 1
  sweep      TEXT NOT NULL,              -- the name of the sweep that it ran for
  worker     TEXT NOT NULL,
  host       TEXT NOT NULL,
  device     TEXT NOT NULL,
  version    TEXT NOT NULL,              -- the built-in trainer's numerical version; empty for a command
  code       TEXT NOT NULL,              -- a command's fingerprint; empty for the built-in trainer
  claim      TEXT NOT NULL,              -- so that a repeated claim gets the same attempt
  resident   BOOLEAN NOT NULL DEFAULT 0, -- its worker is in the coordinator's process, and ends with that
  pid        INTEGER NOT NULL DEFAULT 0, -- its worker's
  commits    INTEGER NOT NULL DEFAULT 0, -- so that a repeated commit changes nothing
  first_step INTEGER NOT NULL,           -- the checkpoint that it started from, or 0
  last_step  INTEGER NOT NULL,
  seconds    REAL NOT NULL DEFAULT 0,
  started    DATETIME NOT NULL,
  ended      DATETIME,
  ending     INTEGER,                    -- the order in which attempts ended
  outcome    TEXT CHECK (outcome IN ('done', 'failed', 'stopped', 'handed back', 'lost')), -- NULL while it runs
  error      TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (trial, number)
) WITHOUT ROWID;
CREATE INDEX attempts_running ON attempts (worker) WHERE outcome IS NULL;
CREATE INDEX attempts_by_ending ON attempts (ending) WHERE ending IS NOT NULL;

CREATE TABLE points (
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  name  TEXT NOT NULL,
  step  INTEGER NOT NULL,
  value REAL,
  PRIMARY KEY (trial, name, step)
) WITHOUT ROWID;

CREATE TABLE summaries ( -- of each curve in points, so that tables need not read those
  trial     INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  name      TEXT NOT NULL,
  step      INTEGER NOT NULL, -- the last point
  value     REAL,
  reports   INTEGER NOT NULL, -- the number of points
  min_step  INTEGER,          -- the least finite value, the earliest of equals; NULL if there is none
  min_value REAL,
  max_step  INTEGER,          -- the greatest, likewise
  max_value REAL,
  PRIMARY KEY (trial, name)
) WITHOUT ROWID;

CREATE TABLE checkpoints (
  seq    INTEGER PRIMARY KEY, -- higher is newer
  trial  INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  step   INTEGER NOT NULL,
  object TEXT NOT NULL,       -- its key in the checkpoint store; a longer trial may borrow a shorter one's
  best   BOOLEAN NOT NULL DEFAULT 0
);
CREATE INDEX checkpoints_by_trial ON checkpoints (trial);
CREATE INDEX checkpoints_by_object ON checkpoints (object);

CREATE TABLE litter ( -- what to remove from the checkpoint store, unless a row of checkpoints refers to it
  seq     INTEGER PRIMARY KEY AUTOINCREMENT,
  object  TEXT,   -- either one key,
  trial   TEXT,   -- or all that was written for the trial with this id
  attempt INTEGER -- by its attempts up to this one
);
CREATE TRIGGER checkpoint_forgotten AFTER DELETE ON checkpoints
BEGIN INSERT INTO litter (object) VALUES (old.object); END;

CREATE TABLE logs ( -- an attempt's output is its rows in the order of seq
  trial   INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  attempt INTEGER NOT NULL,
  seq     INTEGER NOT NULL,
  text    TEXT NOT NULL,
  PRIMARY KEY (trial, attempt, seq)
);

CREATE TABLE media ( -- pictures and sounds
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  name  TEXT NOT NULL,
  step  INTEGER NOT NULL,
  mime  TEXT NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (trial, name, step)
);

CREATE TABLE robustness ( -- scores after zeroing a share of the stego spectrogram's frames
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  mode  TEXT NOT NULL, -- block or random
  share REAL NOT NULL, -- 0 to 1
  ssim  REAL,
  psnr  REAL,
  PRIMARY KEY (trial, mode, share)
) WITHOUT ROWID;

CREATE TABLE code ( -- what each code fingerprint covers
  fingerprint TEXT PRIMARY KEY,
  files       TEXT NOT NULL -- JSON: path -> hash
);

CREATE TABLE workers ( -- those in touch with the coordinator when it last ran
  name     TEXT PRIMARY KEY,
  host     TEXT NOT NULL,
  pid      INTEGER NOT NULL,
  slots    INTEGER NOT NULL,
  devices  TEXT NOT NULL, -- JSON list
  version  TEXT NOT NULL,
  refusals TEXT NOT NULL, -- JSON: sweep -> why it takes no trial of it
  seen     DATETIME NOT NULL
);

CREATE VIEW last_values AS -- each metric's last value in each sweep, by keys
SELECT m.sweep, m.trial, s.name,
  iif(s.step > m.end_step, (SELECT max(step) FROM points p
    WHERE p.trial = s.trial AND p.name = s.name AND p.step <= m.end_step), s.step) AS step,
  iif(s.step > m.end_step, (SELECT value FROM points p
    WHERE p.trial = s.trial AND p.name = s.name AND p.step <= m.end_step ORDER BY step DESC), s.value) AS value
FROM sweep_trials m JOIN summaries s USING (trial)
WHERE m.end_step IS NULL OR EXISTS (SELECT 1 FROM points p
  WHERE p.trial = s.trial AND p.name = s.name AND p.step <= m.end_step);

CREATE VIEW results AS -- one row for each trial of each sweep
SELECT w.name AS sweep, t.id AS trial, m.label, m.state, t.seed,
  min(t.step, coalesce(m.end_step, t.step)) AS step, t.params,
  (SELECT json_group_object(v.name, v.value) FROM last_values v
    WHERE v.sweep = m.sweep AND v.trial = m.trial) AS metrics,
  t.error
FROM sweeps w JOIN sweep_trials m ON m.sweep = w.key JOIN trials t ON t.key = m.trial;

CREATE VIEW metrics AS -- every point of each sweep
SELECT w.name AS sweep, t.id AS trial, m.label, p.step, p.name, p.value
FROM sweeps w JOIN sweep_trials m ON m.sweep = w.key JOIN trials t ON t.key = m.trial
JOIN points p ON p.trial = t.key AND p.step <= coalesce(m.end_step, p.step);

CREATE VIEW provenance AS -- where each trial's results came from, by its latest attempt
SELECT t.key, t.id AS trial, a.version, a.code, t.data, a.device, a.host, a.worker, t.attempts,
  (SELECT total(seconds) FROM attempts WHERE trial = t.key) AS seconds,
  (SELECT min(started) FROM attempts WHERE trial = t.key) AS started, a.ended
FROM trials t JOIN attempts a ON a.trial = t.key AND a.number = t.attempts;
