name: spirals
program: train.py
metric: {name: val_loss, goal: minimize}
parameters:
  lr: [0.003, 0.03]
  width: [16, 64]
  epochs: 30
