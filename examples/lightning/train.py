"""Fit a noisy sine with Lightning."""

import json
import os

import torch
from ablate_lightning import AblateCheckpoint, AblateLogger
from lightning.pytorch import LightningModule, Trainer, seed_everything
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Regression(LightningModule):
    def __init__(self, lr: float) -> None:
        super().__init__()
        self.lr = lr
        self.net = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 1))

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        loss = nn.functional.mse_loss(self.net(batch[0]), batch[1])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        self.log("val_loss", nn.functional.mse_loss(self.net(batch[0]), batch[1]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.lr)


def sine(points: int) -> DataLoader:
    x = 6 * torch.rand(points, 1) - 3
    return DataLoader(TensorDataset(x, x.sin() + 0.1 * torch.randn_like(x)), batch_size=32)


if __name__ == "__main__":
    params = json.loads(os.environ["ABLATE_PARAMS"])
    seed_everything(int(os.environ["ABLATE_SEED"]))
    checkpoint = AblateCheckpoint()
    trainer = Trainer(
        max_epochs=params["epochs"],
        logger=AblateLogger(),
        callbacks=[checkpoint],
        enable_checkpointing=False,  # Lightning's own would be written beside the script, by every trial
        log_every_n_steps=8,
    )
    trainer.fit(Regression(params["lr"]), sine(1024), sine(256), ckpt_path=checkpoint.resume_from())
