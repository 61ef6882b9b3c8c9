-- What finds the trials that are copies of one run.

ALTER TABLE attempts ADD COLUMN digest TEXT NOT NULL DEFAULT '' /* of the trial's points, timings aside, if it was then done or stopped */;

CREATE INDEX sweep_trials_by_config ON sweep_trials (sweep, config);
