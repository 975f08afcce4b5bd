"""Read single keys from a terminal, with no Enter.

`click.getchar` alone would throw away the keys that are pressed while the last one is acted on.
"""

import os
import re
import select
import sys
from typing import Self

import click

if sys.platform != "win32":
    import termios
    import tty

RIGHT = "\x1b[C"
# Ctrl-D, and also what is read when the terminal has gone.
END = "\x04"

# A whole key. An arrow ends in a capital letter, which must not be taken for that letter's key.
_KEY = re.compile(rb"[^\x1b]|\x1b(?:\[[0-?]*[ -/]*[@-~]|O.|[^\[O])", re.DOTALL)
_SECONDS_WITHIN_A_KEY = 0.05
_RIGHT_ON_WINDOWS = "\xe0M"


class Keyboard:
    """Standard input, which is as it was again when the `with` block ends."""

    def __enter__(self) -> Self:
        if sys.platform != "win32":
            self._settings = termios.tcgetattr(sys.stdin)
            tty.setcbreak(sys.stdin, termios.TCSANOW)
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            # Keys that are left over must not reach the shell.
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, self._settings)

    def release(self) -> None:
        """Give the terminal its own settings until the next key, for an editor to start from."""
        if sys.platform != "win32":
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._settings)

    def read(self) -> str:
        """Wait for a key."""
        if sys.platform == "win32":
            pressed = click.getchar()
            return RIGHT if pressed == _RIGHT_ON_WINDOWS else pressed
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        key = b""
        while not _KEY.fullmatch(key):
            if key and not select.select([sys.stdin], [], [], _SECONDS_WITHIN_A_KEY)[0]:
                break  # It was Esc alone.
            if not (byte := os.read(sys.stdin.fileno(), 1)):
                return END
            key += byte
        return key.decode(errors="replace").replace("\x1bO", "\x1b[")
