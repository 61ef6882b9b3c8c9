"""Fit a noisy sine, configured by Hydra. main returns what a sweeper is to minimize."""

import hydra
import torch
from omegaconf import DictConfig
from torch import nn
from torch.utils.tensorboard import SummaryWriter


@hydra.main(config_path="conf", config_name="config", version_base=None)
def main(config: DictConfig) -> float:
    torch.manual_seed(config.seed)
    x = 6 * torch.rand(1280, 1) - 3
    y = x.sin() + 0.1 * torch.randn_like(x)
    model = nn.Sequential(nn.Linear(1, config.model.width), nn.Tanh(), nn.Linear(config.model.width, 1))
    optimizer = torch.optim.SGD(model.parameters(), config.lr)
    with SummaryWriter() as writer:
        for epoch in range(config.epochs):
            for inputs, targets in zip(x[:1024].split(8), y[:1024].split(8)):
                optimizer.zero_grad()
                nn.functional.mse_loss(model(inputs), targets).backward()
                optimizer.step()
            val_loss = nn.functional.mse_loss(model(x[1024:]), y[1024:]).item()
            writer.add_scalar("val_loss", val_loss, epoch)
    return val_loss


if __name__ == "__main__":
    main()
