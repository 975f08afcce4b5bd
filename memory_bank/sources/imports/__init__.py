"""Read the stores of other memory programs, for `memory-bank import`.

`formats` tells which program wrote a file or folder. Each format has a module that gives the plain
records of `records`. The two that are folders of Markdown share `folder` and `linking`.
"""
