"""Train a small residual network to classify noisy points in the plane. Needs only NumPy."""

import argparse
import json

import numpy as np

Array = np.ndarray
CLASSES, WIDTH, BLOCKS, BATCH = 3, 32, 4, 32


def draw(dataset: str, points: int, rng: np.random.Generator) -> tuple[Array, Array]:
    labels, along = rng.integers(CLASSES, size=points), rng.random(points)
    if dataset == "spirals":
        radius, angle = 0.2 + 1.8 * along, 2 * np.pi * (along + labels / CLASSES)
    else:  # six rings, whose classes take turns
        radius, angle = (1 + labels + CLASSES * rng.integers(2, size=points)) / 3, 2 * np.pi * along
    clean = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return clean + rng.normal(0, 0.08, (points, 2)), labels


def forward(weights: list[Array], x: Array, residual: bool) -> tuple[Array, list[Array], list[Array]]:
    """Gives the classes' probabilities, and each layer's input and activation."""
    inputs, activations = [], []
    for i, w in enumerate(weights):
        inputs.append(np.c_[x, np.ones(len(x))])
        out = inputs[-1] @ w
        activations.append(np.maximum(out, 0))
        x = activations[-1] + x if residual and 0 < i <= BLOCKS else activations[-1]
    odds = np.exp(out - out.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True), inputs, activations


def gradients(weights: list[Array], x: Array, y: Array, residual: bool) -> list[Array]:
    probabilities, inputs, activations = forward(weights, x, residual)
    error, found = (probabilities - np.eye(CLASSES)[y]) / len(y), []
    for i in reversed(range(len(weights))):
        inner = error if i > BLOCKS else error * (activations[i] > 0)
        found.insert(0, inputs[i].T @ inner)
        error = inner @ weights[i][:-1].T + (error if residual and 0 < i <= BLOCKS else 0)
    return found


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--dataset", choices=["spirals", "rings"], required=True)
    parser.add_argument("--residual", type=int, default=1)
    parser.add_argument("--momentum", type=float, default=0.9)
    parser.add_argument("--schedule", choices=["cosine", "constant"], default="cosine")
    parser.add_argument("--jitter", type=float, default=0.03)
    parser.add_argument("--points", type=int, default=512)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--lr", type=float, default=0.02)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    held_out = np.random.default_rng(0)
    splits = {"val": draw(args.dataset, 500, held_out), "test": draw(args.dataset, 2000, held_out)}
    rng = np.random.default_rng(args.seed)
    shapes = [(2, WIDTH)] + [(WIDTH, WIDTH)] * BLOCKS + [(WIDTH, CLASSES)]
    weights = [rng.normal(0, rows**-0.5, (rows + 1, columns)) for rows, columns in shapes]
    speeds = [np.zeros_like(w) for w in weights]
    x, y = draw(args.dataset, args.points, rng)

    for epoch in range(args.epochs):
        lr = args.lr * (1 + np.cos(np.pi * epoch / args.epochs)) / 2 if args.schedule == "cosine" else args.lr
        for batch in rng.permutation(len(x)).reshape(-1, BATCH):
            jittered = x[batch] + rng.normal(0, args.jitter, (BATCH, 2))
            for w, speed, gradient in zip(weights, speeds, gradients(weights, jittered, y[batch], args.residual)):
                speed[:] = args.momentum * speed + gradient
                w -= lr * speed
        report = {"step": epoch + 1}
        for name, (points, labels) in splits.items():
            probabilities = forward(weights, points, args.residual)[0]
            report[f"{name}/acc"] = np.mean(probabilities.argmax(axis=1) == labels)
            report[f"{name}/loss"] = -np.mean(np.log(probabilities[np.arange(len(labels)), labels] + 1e-12))
        print("ablate:", json.dumps(report))


if __name__ == "__main__":
    main()
