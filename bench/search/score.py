"""Print the scores of `bayes` beside Optuna's on each family of problems. docs/search.md has the method.

python score.py DATA [--ablate BINARY] [--seeds 20] [--who ablate,optuna-tpe] [--only NAME,...]

In --who, ablate-16 is `bayes` with 16 trials at once. Each search is kept in DATA/searches, so a second run
computes only what is missing, and --seeds 0 only prints.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
import warnings
from functools import cache
from pathlib import Path
from statistics import fmean, geometric_mean

from problems import FAMILIES, Config, Problem, applies, is_log

BUDGETS = (50, 100)


def metric_names(problem: Problem) -> list[str]:
    return [f"loss{i}" for i in range(problem.objectives + problem.constraints)]


def sweep_file(problem: Problem, seed: int, folder: str) -> str:
    names = metric_names(problem)
    return json.dumps({
        "command": ["sh", "-c", 'mkfifo "$0/$$"; echo "$$ $1" > "$0/ask"; exec cat "$0/$$"', folder, "${args_json}"],
        "method": "bayes", "run_cap": BUDGETS[-1], "search_seed": seed, "parameters": problem.space,
        "metrics": [{"name": name} for name in names[:problem.objectives]], "constraints": [f"{name}<=0" for name in names[problem.objectives:]],
    })


def by_ablate(binary: str, slots: int, problem: Problem, seed: int) -> list[Config]:
    """Runs the real binary. Each trial is a shell that asks this process for its result. The oldest gets it once all slots are full."""
    tried: list[Config] = []
    with tempfile.TemporaryDirectory() as pipes, tempfile.TemporaryDirectory() as project:
        def serve() -> None:
            shells: list[str] = []
            with open(os.open(f"{pipes}/ask", os.O_RDWR)) as ask:
                for oldest in range(BUDGETS[-1]):
                    while len(tried) < min(oldest + slots, BUDGETS[-1]):
                        shell, config = ask.readline().split(" ", 1)
                        shells.append(shell)
                        tried.append(json.loads(config))
                    losses = dict(zip(metric_names(problem), problem.observe(tried[oldest], seed)))
                    Path(pipes, shells[oldest]).write_text(f"ablate: {json.dumps(losses)}\n")

        os.mkfifo(f"{pipes}/ask")
        threading.Thread(target=serve, daemon=True).start()
        Path(project, "s.yaml").write_text(sweep_file(problem, seed, pipes))
        done = subprocess.run([binary, "run", "s.yaml", "--slots", str(slots), "--home", f"{pipes}/home"], cwd=project, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[-1000:])
    return tried


def by_optuna(who: str, problem: Problem, seed: int) -> list[Config]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    tried: list[Config] = []

    def objective(trial: optuna.Trial) -> list[float]:
        config: Config = {}
        for name, p in problem.space.items():
            if not applies(p, config):
                continue
            if "values" not in p:
                config[name] = (trial.suggest_int if isinstance(p["min"], int) else trial.suggest_float)(name, p["min"], p["max"], log=is_log(p))
            elif isinstance(p["values"][0], str):
                config[name] = trial.suggest_categorical(name, p["values"])
            else:  # ordered steps suit Optuna better than unordered choices
                config[name] = p["values"][trial.suggest_int(name, 0, len(p["values"]) - 1)]
        tried.append(config)
        losses = problem.observe(config, seed)
        trial.set_user_attr("excess", losses[problem.objectives:])
        return losses[:problem.objectives]

    options = {"seed": seed, "constraints_func": (lambda trial: trial.user_attrs["excess"]) if problem.constraints else None}
    sampler = optuna.samplers.GPSampler(**options) if who == "optuna-gp" else optuna.samplers.TPESampler(multivariate=True, group=True, **options)
    optuna.create_study(sampler=sampler, directions=["minimize"] * problem.objectives).optimize(objective, n_trials=BUDGETS[-1])
    return tried


def search(who: str, binary: str, problem: Problem, seed: int) -> list[Config]:
    if who == "random":
        rng = random.Random(seed + 2)
        return [problem.draw(rng) for _ in range(BUDGETS[-1])]
    if who.startswith("optuna-"):
        return by_optuna(who, problem, seed)
    return by_ablate(binary, int(who.partition("-")[2] or 1), problem, seed)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--ablate", default="ablate", type=lambda path: os.path.abspath(shutil.which(path) or path))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--who", type=lambda text: text.split(","), default="ablate,optuna-tpe,optuna-gp,random")
    parser.add_argument("--only", type=lambda text: text.split(","), help="families or problems")
    args = parser.parse_args()
    chosen = [(family, name) for family, names in FAMILIES.items() for name in names if not args.only or {family, name.rstrip("*")} & set(args.only)]
    load = cache(lambda family, name: FAMILIES[family][name](args.data))

    def folder(who: str, name: str) -> Path:
        return args.data / "searches" / who / name.rstrip("*")

    for seed in range(args.seeds):
        for family, name in chosen:
            for who in args.who:
                if not (path := folder(who, name) / f"{seed}.json").exists():
                    tried = search(who, args.ablate, load(family, name), seed)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(json.dumps([load(family, name).score(tried[:budget], seed) for budget in BUDGETS]))

    def row(title: str, family: str, names: list[str]) -> None:
        mean, cells = fmean if family == "objectives" else geometric_mean, []
        for who in args.who:
            runs = [[json.loads(path.read_text()) for path in folder(who, name).glob("*.json")] for name in names]
            scores = [mean(mean(run[i] for run in seeds) for seeds in runs) for i in range(len(BUDGETS))] if all(runs) else []
            cells.append(", ".join(f"{score:.3g}" for score in scores) + f" ({min(map(len, runs))})")
        print("|", " | ".join([title, *cells]), "|")

    print(f"| after {BUDGETS[0]}, {BUDGETS[1]} trials (seeds) |", " | ".join(args.who), "|\n|---|" + "--:|" * len(args.who))
    for family in dict(chosen):
        names = [name for other, name in chosen if other == family]
        row(f"**{family}**", family, names)
        for name in names:
            row(name.replace("*", " †"), family, [name])


if __name__ == "__main__":
    main()
