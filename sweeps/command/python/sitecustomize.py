"""Makes a trial import the stored copy of its project, also where `pip install -e` or sys.path names the project itself,
and has its loggers followed."""

import os
import sys


def _redirect(project: str, copy: str) -> None:
    def copied(path: str) -> str:
        real = os.path.realpath(path)
        if not (real + "/").startswith(project + "/") or (real + "/").startswith(copy + "/"):
            return path
        twin = copy + real[len(project):]
        # An environment inside the project is only linked into the copy, and stays where it is.
        stored = os.path.realpath(twin) == twin and (os.path.exists(twin) or os.path.exists(twin + ".py"))
        return twin if stored else path

    def find_in_copy(path: str) -> object:
        twin = copied(path)
        for hook in sys.path_hooks if twin != path else ():
            try:
                return hook(twin)
            except ImportError:
                pass
        raise ImportError(path)

    sys.path[:] = [copied(path) for path in sys.path]
    sys.path_hooks.insert(0, find_in_copy)
    # setuptools and editables install some projects as a table of modules, not as a path.
    tables = [getattr(module, "MAPPING", {}) for name, module in list(sys.modules.items()) if name.startswith("__editable__")]
    for table in tables + [getattr(finder, "_redirections", {}) for finder in sys.meta_path]:
        table.update({name: copied(path) for name, path in table.items()})


def _import_users_own() -> None:
    """Imports the sitecustomize that this one hides."""
    here = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != here]
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if "ABLATE_PROJECT" in os.environ:
    _redirect(os.environ["ABLATE_PROJECT"].rstrip("/"), os.environ["ABLATE_PROJECT_COPY"])
    if "ABLATE_LOGGED" in os.environ and sys.version_info >= (3, 7):
        import ablate_capture

        sys.meta_path.insert(0, ablate_capture.Finder())
_import_users_own()
