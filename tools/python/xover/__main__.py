"""The xover command, which is a program inside the package."""

import os
import signal
import sys

from xover._command import COMMAND


def main() -> None:
    # Python ignores these, and the command and whatever it runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, [COMMAND, *sys.argv[1:]])


if __name__ == "__main__":
    main()
