"""Fit a noisy sine with Keras, and log to TensorBoard. It goes on from backup/ if that is there."""

import argparse

import keras
import numpy as np

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()

keras.utils.set_random_seed(args.seed)
x = np.random.uniform(-3, 3, (1280, 1))
y = np.sin(x) + np.random.normal(0, 0.1, x.shape)
model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(args.width, "tanh"), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(args.lr), "mse")
callbacks = [keras.callbacks.TensorBoard("logs", write_graph=False), keras.callbacks.BackupAndRestore("backup")]
model.fit(x, y, epochs=args.epochs, validation_split=0.2, callbacks=callbacks, verbose=2)
