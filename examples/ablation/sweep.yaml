name: residual
program: train.py
metric: {name: val/loss, goal: minimize}
parameters:                 # the full model
  dataset: [spirals, rings]
  residual: 1
  momentum: 0.9
  schedule: cosine
  jitter: 0.03
  points: 512
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
ablations:
  no skip connections: {residual: 0}
  no momentum: {momentum: 0}
  constant learning rate: {schedule: constant}
  no jitter: {jitter: 0}
  half the data: {points: 256}
table:
  cols: dataset
  columns: [test/acc, test/loss]
  at: best                  # test scores at the step of the best val/loss
  percent: test/acc
  digits: 3
  headings: {label: Model, spirals: Spirals, rings: Rings, test/acc: Accuracy, test/loss: Loss}
  groups:
    Network and optimiser: [no skip connections, no momentum, constant learning rate]
    Data: [no jitter, half the data]
  caption: Test scores of a residual network, with one part taken away at a time.
  label: tab:ablation
  width: two
