"""Compiles a C file of kernels into a module, once for each version of it."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from xover import _command, _native
from xover._errors import BuildError
from xover._kernel import Module, load

_PACKAGE = Path(_command.FOLDER)
_GENERATOR = _PACKAGE / "bin" / "xover-generate"
_LIBRARY = _PACKAGE / "lib" / f"libxover.so.{_native.version.partition('.')[0]}"
# As xover_add_kernels has them: the same results on every vector unit.
_FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-falign-loops=32"]

_PathLike = str | os.PathLike[str]


def _run(*words: _PathLike) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        complaint = done.stderr.decode(errors="replace").strip()
        raise BuildError(complaint or f"{words[0]} ended with status {done.returncode}")
    return done


def _find_compiler() -> list[str]:
    named = shlex.split(os.environ.get("CC", ""))
    for compiler in [named] if named else [["cc"], ["gcc"], ["clang"]]:
        if shutil.which(compiler[0]):
            return compiler
    raise BuildError(
        f"xover.build needs a C compiler, and found no {named[0] if named else 'cc'}. "
        "Name one in CC, or on Debian or Ubuntu run: apt-get install gcc libc6-dev"
    )


def _cache_folder() -> Path:
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (named if named.is_absolute() else Path.home() / ".cache") / "xover" / "modules"


def _compile(source: Path, package: str, compiler: list[str], flags: list[str], to: Path) -> None:
    """The library appears whole or not at all, so any number of processes may build it at once."""
    to.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=to.parent) as name:
        folder = Path(name)
        listing, library = folder / "module.c", folder / to.name
        options = [f"--package={package}", f"--salt={' '.join(_FLAGS)}", f"--module={listing}"]
        remarks = _run(_GENERATOR, *options, *flags, "-o", folder, source).stderr
        if remarks:
            warnings.warn(remarks.decode(errors="replace").strip(), RuntimeWarning, stacklevel=3)
        inputs = [*folder.glob("*.c"), _LIBRARY]
        _run(*compiler, *_FLAGS, *flags, "-fPIC", "-shared", "-o", library, *inputs, "-lm")
        library.replace(to)


def build(
    path: _PathLike,
    *,
    package: str | None = None,
    include_dirs: Iterable[_PathLike] = (),
    defines: Mapping[str, object] | None = None,
) -> Module:
    """Compiles and loads a C file with `#pragma xover` kernels, which are the result's attributes.

    In the database they are named PACKAGE.FUNCTION, by default after the file. It is compiled again
    only when it, a header, a definition, the compiler or xover has changed.
    """
    if isinstance(include_dirs, str | os.PathLike):
        raise TypeError("build: include_dirs must be a list of folders")
    source = Path(path).absolute()
    text = source.read_bytes()
    if package is None:
        package = re.sub(r"\W|^(?=\d)", "_", source.stem, flags=re.ASCII)
    compiler = [*_find_compiler(), f"-I{_PACKAGE / 'include'}"]
    flags = [f"-I{Path(folder).absolute()}" for folder in include_dirs]
    flags += [
        f"-D{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in (defines or {}).items()
    ]

    ingredients = [
        text,
        _run(*compiler, *flags, "-E", "-dD", "-xc", source).stdout,
        repr([package, compiler, flags, _FLAGS]).encode(),
        _GENERATOR.read_bytes(),
    ]
    key = hashlib.sha256(b"\0".join(ingredients)).hexdigest()[:32]
    library = _cache_folder() / f"{key}.so"
    if not library.exists():
        _compile(source, package, compiler, flags, library)
    return load(library)
