"""Fit a noisy sine, and log to TensorBoard. It goes on from last.pt if that is there."""

import argparse
import os

import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()
writer = SummaryWriter()

torch.manual_seed(args.seed)
x = 6 * torch.rand(1280, 1) - 3
y = x.sin() + 0.1 * torch.randn_like(x)
model = nn.Sequential(nn.Linear(1, args.width), nn.Tanh(), nn.Linear(args.width, 1))
optimizer = torch.optim.SGD(model.parameters(), args.lr)
start = 0
if os.path.exists("last.pt"):
    start, weights = torch.load("last.pt")
    model.load_state_dict(weights)

for epoch in range(start, args.epochs):
    for inputs, targets in zip(x[:1024].split(8), y[:1024].split(8)):
        loss = nn.functional.mse_loss(model(inputs), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    val_loss = nn.functional.mse_loss(model(x[1024:]), y[1024:]).item()
    writer.add_scalar("loss", loss, epoch)
    writer.add_scalar("val_loss", val_loss, epoch)
    torch.save((epoch + 1, model.state_dict()), "last.pt")
writer.close()
