"""Teach a tiny GPT-2 to count, with the Hugging Face Trainer. It goes on from its last checkpoint if there is one."""

import argparse
import os

from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--width", type=int, default=32)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()

set_seed(args.seed)
runs = [{"input_ids": list(range(start, start + 8)), "labels": list(range(start, start + 8))} for start in range(56)]
model = GPT2LMHeadModel(GPT2Config(vocab_size=64, n_positions=8, n_embd=args.width, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0))
settings = TrainingArguments(
    "output",
    learning_rate=args.lr,
    num_train_epochs=args.epochs,
    seed=args.seed,
    eval_strategy="epoch",
    logging_strategy="epoch",
    save_strategy="epoch",
    save_total_limit=2,
)
trainer = Trainer(model, settings, train_dataset=runs[::2], eval_dataset=runs[1::2])
trainer.train(resume_from_checkpoint=get_last_checkpoint("output") if os.path.isdir("output") else None)
