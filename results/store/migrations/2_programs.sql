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

ALTER TABLE trials ADD COLUMN folder TEXT NOT NULL DEFAULT '' /* under the home's trials/: what a program's trial wrote */;
ALTER TABLE trials ADD COLUMN folder_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trials ADD COLUMN archive TEXT NOT NULL DEFAULT '' /* the key of those files in the checkpoint store, if its worker lacked the home */;

ALTER TABLE attempts ADD COLUMN snapshot TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN git_commit TEXT NOT NULL DEFAULT '' /* ends in + if files differed from it */;
ALTER TABLE attempts ADD COLUMN command TEXT NOT NULL DEFAULT '' /* the command line, quoted for a shell */;

CREATE TABLE texts ( -- what was reported that is no number
  trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
  name  TEXT NOT NULL,
  step  INTEGER NOT NULL,
  value TEXT NOT NULL, -- JSON: a string or a list
  PRIMARY KEY (trial, name, step)
);
