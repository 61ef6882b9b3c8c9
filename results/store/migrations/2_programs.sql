-- Snapshots of a program's code, the files and texts of its trials, and how each attempt was started.

CREATE TABLE contents ( -- of the files in snapshots, each once
  hash    TEXT PRIMARY KEY, -- SHA-256
  content BLOB NOT NULL
);

CREATE TABLE snapshots ( -- the stored code of a project
  id       TEXT PRIMARY KEY,
  manifest TEXT NOT NULL -- JSON: its commit, and each file's path and hash
);

ALTER TABLE sweeps ADD COLUMN snapshot TEXT NOT NULL DEFAULT '' /* what a program's next attempt runs */;

ALTER TABLE trials ADD COLUMN retired BOOLEAN NOT NULL DEFAULT 0 /* it was started over, and the new row has the id that this one had */;
ALTER TABLE trials ADD COLUMN folder TEXT NOT NULL DEFAULT '' /* under the home's trials/: what a program's trial wrote */;
ALTER TABLE trials ADD COLUMN folder_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trials ADD COLUMN archive TEXT NOT NULL DEFAULT '' /* the key of those files in the checkpoint store, if its worker lacked the home */;
CREATE INDEX trials_with_files ON trials (folder_bytes) WHERE folder_bytes > 0;

ALTER TABLE attempts ADD COLUMN snapshot TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN git_commit TEXT NOT NULL DEFAULT '' /* ends in + if files differed from it */;
ALTER TABLE attempts ADD COLUMN command TEXT NOT NULL DEFAULT '' /* the command line, quoted for a shell */;
ALTER TABLE attempts ADD COLUMN in_run BOOLEAN NOT NULL DEFAULT 0 /* its worker is in a `run` that follows another coordinator */;
ALTER TABLE attempts ADD COLUMN excused BOOLEAN NOT NULL DEFAULT 0 /* it was lost because a user killed `run` or `serve` */;
ALTER TABLE attempts ADD COLUMN checkpointed BOOLEAN NOT NULL DEFAULT 0;

UPDATE attempts SET in_run = worker GLOB '*-run',
  excused = error GLOB 'its coordinator was killed (*' OR error GLOB 'its run fell silent (*',
  checkpointed = EXISTS (SELECT 1 FROM checkpoints c JOIN trials t ON t.key = c.trial
    WHERE c.trial = attempts.trial AND c.object GLOB t.id || '/' || attempts.number || '-*');

CREATE TRIGGER checkpoint_saved AFTER INSERT ON checkpoints
BEGIN UPDATE attempts SET checkpointed = 1 WHERE trial = new.trial AND outcome IS NULL AND NOT checkpointed; END;

CREATE TABLE texts ( -- what was reported that is no number
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  name  TEXT NOT NULL,
  step  INTEGER NOT NULL,
  value TEXT NOT NULL, -- JSON: a string or a list
  PRIMARY KEY (trial, name, step)
);

-- Where each of a program's step counters stood at a checkpoint. Without them, all are taken to be at its step.

ALTER TABLE checkpoints ADD COLUMN counters TEXT NOT NULL DEFAULT '' /* for the worker that resumes from it */;
ALTER TABLE checkpoints ADD COLUMN reached TEXT /* JSON: the last step of each metric, medium and text */;

-- What finds the trials that are copies of one run.

ALTER TABLE attempts ADD COLUMN digest TEXT NOT NULL DEFAULT '' /* of the trial's points, timings aside, if it was then done or stopped */;

CREATE INDEX sweep_trials_by_config ON sweep_trials (sweep, config);

CREATE TABLE checkpoint_claim ( -- one row: which part of the checkpoint store is this home's
  folder        TEXT NOT NULL,    -- inside the store; '' for its top
  mark          TEXT NOT NULL,    -- what that folder is marked with,
  previous_mark TEXT NOT NULL,    -- or this, if the coordinator was killed before it could
  inode         INTEGER NOT NULL, -- of the home's lock file: a copy of the home has another inode
  changed       INTEGER NOT NULL  -- and another ctime, in nanoseconds
);

CREATE INDEX trials_by_archive ON trials (archive) WHERE archive != '';

-- What an attempt's processes used. It is 0 for one that was lost.

ALTER TABLE attempts ADD COLUMN cpu_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN peak_memory INTEGER NOT NULL DEFAULT 0 /* bytes, of its largest process */;
ALTER TABLE attempts ADD COLUMN gpu_memory INTEGER NOT NULL DEFAULT 0 /* bytes at the peak */;

ALTER TABLE workers ADD COLUMN job TEXT NOT NULL DEFAULT '' /* the id of its SLURM job */;
