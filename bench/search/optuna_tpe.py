"""Score Optuna's TPE on the functions of main.go: optuna_tpe.py [TRIALS [SEEDS]]."""

import math
import statistics
import sys
import time
import warnings
from collections.abc import Callable

import optuna
from optuna import Trial

A = ((10, 3, 17, 3.5, 1.7, 8), (0.05, 10, 17, 0.1, 8, 14), (3, 3.5, 1.7, 10, 17, 8), (17, 8, 0.05, 10, 0.1, 14))
P = (
    (1312, 1696, 5569, 124, 8283, 5886),
    (2329, 4135, 8307, 3736, 1004, 9991),
    (2348, 1451, 3522, 2883, 3047, 6650),
    (4047, 8828, 8732, 5743, 1091, 381),
)


def branin(trial: Trial) -> float:
    x, y = trial.suggest_float("x0", -5, 10), trial.suggest_float("x1", 0, 15)
    valley = y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10 - 0.397887


def hartmann(trial: Trial) -> float:
    x = [trial.suggest_float(f"x{j}", 0, 1) for j in range(6)]
    return 3.32237 - sum(
        depth * math.exp(-sum(a[j] * (x[j] - p[j] / 1e4) ** 2 for j in range(6)))
        for depth, a, p in zip((1, 1.2, 3, 3.2), A, P)
    )


def styblinski_tang(trial: Trial) -> float:
    x = [trial.suggest_float(f"x{j}", -5, 5) for j in range(12)]
    return sum((v**4 - 16 * v**2 + 5 * v) / 2 + 39.16617 for v in x)


def mixed(trial: Trial) -> float:
    lr = trial.suggest_float("lr", 1e-6, 1, log=True)
    layers = trial.suggest_int("layers", 1, 12)
    optimizer = trial.suggest_categorical("optimizer", range(4))
    activation = trial.suggest_categorical("activation", range(5))
    dropout = trial.suggest_float("dropout", 0, 0.8)
    trial.suggest_float("unused", 0, 1)
    return (
        (math.log10(lr) - (-1, -3.5, -2.5, -4.5)[optimizer]) ** 2 / 2
        + (0.3, 0, 0.5, 0.2)[optimizer]
        + (0.4, 0.1, 0.6, 0, 0.3)[activation]
        + abs(layers - 8) / 10
        + 3 * (dropout - 0.2) ** 2
    )


def search(loss: Callable[[Trial], float], multivariate: bool, trials: int, seed: int) -> float:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, multivariate=multivariate))
    study.optimize(loss, trials)
    return study.best_value


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    trials, seeds = int((sys.argv[1:] or [100])[0]), int((sys.argv[2:] or [20])[0])
    problems = {"branin": branin, "hartmann-6": hartmann, "styblinski-tang-12": styblinski_tang, "mixed": mixed}
    for name, loss in problems.items():
        for method, multivariate in (("optuna", False), ("optuna multivariate", True)):
            start = time.process_time()
            regrets = [search(loss, multivariate, trials, seed) for seed in range(seeds)]
            error = statistics.stdev(regrets) / math.sqrt(seeds)
            each = (time.process_time() - start) * 1e3 / (seeds * trials)
            middle, mean = statistics.median(regrets), statistics.mean(regrets)
            print(f"{name:20} {method:22} {middle:10.4g} {mean:10.4g} {error:10.2g} {each:10.2f}", flush=True)
