-- Where each of a program's step counters stood at a checkpoint. Without them, all are taken to be at its step.

ALTER TABLE checkpoints ADD COLUMN counters TEXT NOT NULL DEFAULT '' /* for the worker that resumes from it */;
ALTER TABLE checkpoints ADD COLUMN reached TEXT /* JSON: the last step of each metric, medium and text */;
