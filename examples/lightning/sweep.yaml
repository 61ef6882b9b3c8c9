name: lightning
program: train.py
metric: {name: val_loss, goal: minimize}
early_terminate: {type: hyperband, min_iter: 3}
parameters:
  lr: [0.03, 0.003, 0.0003]
  width: [16, 32]
