CREATE TABLE checkpoint_claim ( -- one row: which part of the checkpoint store is this home's
  folder        TEXT NOT NULL,    -- inside the store; '' for its top
  mark          TEXT NOT NULL,    -- what that folder is marked with,
  previous_mark TEXT NOT NULL,    -- or this, if the coordinator was killed before it could
  inode         INTEGER NOT NULL, -- of the home's lock file: a copy of the home has another inode
  changed       INTEGER NOT NULL  -- and another ctime, in nanoseconds
);

CREATE INDEX trials_by_archive ON trials (archive) WHERE archive != '';
