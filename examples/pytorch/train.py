"""Tell two spirals apart. Killed at any moment, a trial goes on from its last epoch and ends the same."""

import argparse
import json
import os
import sys
from pathlib import Path

import torch
from torch import nn


def spirals(points: int) -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.randint(2, (points,))
    radius = torch.rand(points)
    angle = 3 * torch.pi * radius + torch.pi * labels
    clean = radius[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
    return clean + 0.03 * torch.randn(points, 2), labels


def report(**values: float) -> None:
    print("ablate:", json.dumps(values))
    if values.get("checkpoint"):
        sys.stdin.readline()  # comes once the folder has been copied


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    args = parser.parse_args()

    torch.manual_seed(int(os.environ["ABLATE_SEED"]))
    (x, y), (val_x, val_y) = spirals(4096), spirals(1024)
    model = nn.Sequential(
        nn.Linear(2, args.width), nn.ReLU(), nn.Linear(args.width, args.width), nn.ReLU(), nn.Linear(args.width, 2)
    )
    optimiser = torch.optim.Adam(model.parameters(), args.lr)

    checkpoint, done = Path(os.environ["ABLATE_CHECKPOINT_DIR"], "state.pt"), 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["random"])
        done = state["epoch"]

    for epoch in range(done + 1, args.epochs + 1):
        for batch in torch.randperm(len(x)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            scores = model(val_x)
        state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "random": torch.get_rng_state()}
        torch.save(state | {"epoch": epoch}, checkpoint)
        report(
            step=epoch,
            val_loss=nn.functional.cross_entropy(scores, val_y).item(),
            val_accuracy=(scores.argmax(dim=1) == val_y).float().mean().item(),
            checkpoint=True,
        )


if __name__ == "__main__":
    main()
