"""The marks between which `memory-bank setup` keeps its text in a file of the user's."""

import re

OPENING = re.compile(
    r"^(?:<!--|#|//) memory-bank setup (?P<checksum>\w{8})\b[^\n]*\n", re.MULTILINE
)
BLOCK = re.compile(
    rf"{OPENING.pattern}(?P<body>.*?)^(?:<!--|#|//) end of memory-bank setup[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)
