"""Fit a noisy sine with Lightning. It goes on from checkpoints/last.ckpt if that is there."""

import argparse
import os

import torch
from lightning.pytorch import LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Regression(LightningModule):
    def __init__(self, lr: float, width: int) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.net = nn.Sequential(nn.Linear(1, width), nn.Tanh(), nn.Linear(width, 1))

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        loss = nn.functional.mse_loss(self.net(batch[0]), batch[1])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        self.log("val_loss", nn.functional.mse_loss(self.net(batch[0]), batch[1]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), self.hparams.lr)


def sine(points: int) -> DataLoader:
    x = 6 * torch.rand(points, 1) - 3
    return DataLoader(TensorDataset(x, x.sin() + 0.1 * torch.randn_like(x)), batch_size=32)


parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()

seed_everything(args.seed)
trainer = Trainer(max_epochs=args.epochs, log_every_n_steps=8, callbacks=[ModelCheckpoint("checkpoints", save_last=True)])
last = "checkpoints/last.ckpt"
trainer.fit(Regression(args.lr, args.width), sine(1024), sine(256), ckpt_path=last if os.path.exists(last) else None)
