"""Passes on to the worker what a script tells its loggers, which go on working as before."""

import importlib
import sys

# For each module of a library, the module and function here that adapt it.
_ADAPTERS = {
    "wandb": "wandb.adapt",
    "mlflow.tracking.fluent": "mlflow.adapt_fluent",
    "mlflow.tracking.client": "mlflow.adapt_client",
    "torch.utils.tensorboard.writer": "tensorboard.adapt_pytorch",
    "tensorboardX.writer": "tensorboard.adapt_pytorch",
    "tensorflow.python.ops.summary_ops_v2": "tensorboard.adapt_tensorflow",
    "lightning.fabric.loggers.logger": "trainers.adapt_lightning",
    "lightning_fabric.loggers.logger": "trainers.adapt_lightning",
    "transformers.trainer_callback": "trainers.adapt_transformers",
    "hydra.core.utils": "hydra.adapt",
    "torch.serialization": "torch.adapt",
}


class Finder:
    """Adapts a library as soon as it is imported, so a script that uses none pays nothing."""

    def __init__(self) -> None:
        self._finding = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name not in _ADAPTERS or name in self._finding:  # another finder may ask all the others too
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        execute = getattr(getattr(spec, "loader", None), "exec_module", None)

        def execute_and_adapt(module: object) -> None:
            execute(module)
            if module.__name__ == name:  # one loader may serve a whole archive
                _adapt(module)

        if execute:
            spec.loader.exec_module = execute_and_adapt
        return spec


def _adapt(module: object) -> None:
    adapter, function = _ADAPTERS[module.__name__].split(".")
    try:
        getattr(importlib.import_module("." + adapter, __name__), function)(module)
    except Exception as error:
        print("[ablate] cannot follow this version of %s: %r" % (module.__name__, error), file=sys.stderr)
