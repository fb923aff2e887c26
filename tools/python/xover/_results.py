"""What the database says, as the command tells it."""

import html
import json
import os
import tempfile
from typing import Any

from xover import _command
from xover._choice import Choice
from xover._kernel import Kernel, Module, bindings_of

_Subject = Kernel | Module | Choice[..., Any] | str


def _options_for(*subjects: _Subject) -> list[str]:
    named = [one.__name__ if isinstance(one, Choice) else one for one in subjects]
    kernels = bindings_of(one for one in named if not isinstance(one, str))
    names = [one for one in named if isinstance(one, str)] + [one.name for one in kernels]
    paths = dict.fromkeys(kernel.path for kernel in kernels if kernel.path)
    return [f"--kernel={name}" for name in names] + [f"--module={path}" for path in paths]


class Explanation(dict[str, Any]):
    """The fields of `xover explain --json`. It prints as that command's text."""

    text = ""

    def __repr__(self) -> str:
        return self.text


def explain(
    kernel: Kernel | Choice[..., Any] | str,
    /,
    *,
    resident: str | None = None,
    device: str | None = None,
    **shape: int | float | str,
) -> Explanation:
    """What a call of this shape would run on, and why. `resident` is where its data is."""
    words = ["explain", *_options_for(kernel)]
    words += [f"--resident={resident}"] * (resident is not None)
    words += [f"--device={device}"] * (device is not None)
    words += [f"{name}={value}" for name, value in shape.items()]
    explanation = Explanation(json.loads(_command.run(*words, "--json")))
    explanation.text = _command.run(*words).rstrip()
    return explanation


def crossovers(*kernels: _Subject) -> list[dict[str, Any]]:
    """The sizes at which the fastest candidate changes, of these kernels or of all."""
    shown = json.loads(_command.run("show", "--json", *_options_for(*kernels)))
    return [
        {"kernel": kernel["kernel"], **crossover}
        for kernel in shown["kernels"]
        for crossover in kernel["crossovers"]
    ]


class Report:
    """The page of `xover report`, which a notebook shows."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<div><iframe title="xover report" style="width: 100%; height: 48em; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe></div>'
        )


def report(*kernels: _Subject) -> Report:
    """Draws the results of these kernels, or of all."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "report.html")
        _command.run("report", f"--output={path}", *_options_for(*kernels))
        with open(path, encoding="utf-8") as file:
            return Report(file.read())
