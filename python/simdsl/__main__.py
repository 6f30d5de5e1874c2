"""The `simdsl` program."""

import signal
import sys

from . import _native


def main() -> int:
    """Obeys the command line, and gives the exit status."""
    # Python's own handler would only set a flag, which nothing reads while the program runs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main([sys.executable, "-m", "simdsl"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
