name: sine
program: train.py
command: ["${env}", "${interpreter}", "${program}"] # the script reads ABLATE_PARAMS
metric: {name: val_loss, goal: minimize}
parameters:
  lr: [0.001, 0.01]
  epochs: 10
