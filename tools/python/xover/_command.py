"""Where the package's programs are, and running the xover command."""

import os
import subprocess

from xover._errors import ArgumentError, Error

FOLDER = os.path.dirname(os.path.abspath(__file__))
COMMAND = os.path.join(FOLDER, "bin", "xover")
_WRONG_USAGE = 2


def run(*words: str, failure: type[Error] = Error) -> str:
    """Returns what the command prints, or raises its complaint."""
    done = subprocess.run(
        [COMMAND, *words], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode == 0:
        return done.stdout.decode(errors="replace")
    complaint = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("xover: ")
    raise (ArgumentError if done.returncode == _WRONG_USAGE else failure)(
        complaint or f"`xover {' '.join(words)}` ended with status {done.returncode}"
    )
