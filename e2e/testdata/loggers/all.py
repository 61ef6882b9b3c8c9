"""Logs in each of the ways that scripts do, to two or three loggers at once."""

import hydra
import mlflow
import numpy as np
import torch
import wandb
from omegaconf import OmegaConf
from tensorboardX import SummaryWriter as WriterX
from torch.utils.tensorboard import SummaryWriter


@hydra.main(config_path="conf", config_name="config", version_base=None)
def main(config):
    wandb.login()
    run = wandb.init(config=OmegaConf.to_container(config, resolve=True))
    wandb.config.update({"dropout": 0.25})
    wandb.define_metric("val/*", step_metric="epoch")
    wandb.define_metric("val/score", summary="max")
    mlflow.log_params({"momentum": 0.9, "password": "hunter2222"})
    train, validation, x = SummaryWriter("runs/train"), SummaryWriter("runs/val"), WriterX("runs/x")
    for epoch, score in enumerate([1, 3, 2], 1):
        wandb.log({"early": torch.tensor(epoch)}, commit=False)
        wandb.log({"twice": epoch, "nested": {"a": np.float32(epoch)}, "table": wandb.Table(columns=["a"]), "odd": float("nan")})
        mlflow.log_metric("twice", epoch, step=100 * epoch)
        wandb.log({"epoch": epoch, "val/score": score * config.lr})
        mlflow.log_metric("stepless", epoch)
        train.add_scalar("error", epoch, epoch)
        validation.add_scalar("error", -epoch, epoch)
        x.add_scalars("pair", {"a": epoch}, 10 * epoch)
    wandb.log({"sample": wandb.Image(np.zeros((8, 8, 3), np.uint8))})
    train.add_image("grid", torch.zeros(3, 8, 8), 3)
    mlflow.log_image(np.zeros((8, 8, 3), np.uint8), key="map", step=3)
    train.add_hparams({"depth": 3}, {"final": 7})
    run.summary["best"], run.summary["twice"] = 5, 9
    for writer in train, validation, x:
        writer.close()
    wandb.finish()
    return 2 * config.lr


main()
