"""Read one checkout's ignore rules, and apply them to the files of a bank.

`git check-ignore` stops at a rule that ignores the whole bank, and so hides the finer ones. Those
are what say that a note is private. pathspec cannot tell a rule that matches a file from one that
matches a folder above it, which decides what a "!" lets through. So the rules are applied here.
"""

import codecs
import fnmatch
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from memory_bank.storage import git_folders, run_git
from memory_bank.storage.files import Sources
from memory_bank.storage.git_folders import GitFolders
from memory_bank.storage.globs import ANY_FOLDERS, Parts, Rule, parse_rule
from memory_bank.storage.names import is_markdown

# No rule names these, so one that catches both ignores the whole bank.
_ANY_NOTES = ("q7\x01z.md", "q7\x01z/q7\x01z.md")
_FALSE = ("false", "no", "off", "0", "")


class IgnoreRules:
    """What one checkout says about a bank in it. Methods name files relative to the bank.

    Raise a BankError if git cannot be asked, or an OSError if a file of rules cannot be read.
    """

    def __init__(self, git: GitFolders, bank: Path, settings: dict[str, str] | None = None) -> None:
        """Git is asked for its settings, unless they are given."""
        self._git = git
        self._bank = bank
        self._sources = Sources()
        self._index = Sources()
        self._sources.add(*_list_settings_files(git))
        self.settings = _read_settings(git, self._sources) if settings is None else settings
        self._ignores_case = self._is_set("core.ignorecase")
        self._composes_accents = self._is_set("core.precomposeunicode")
        self._bank_path = self._split(*bank.relative_to(git.root).parts)
        self._rules_by_folder: dict[Path, list[Rule]] = {}
        self._whole_bank_rules: dict[Rule, bool] = {}

    def ignores(self, name: str) -> bool:
        """Say whether git would ignore the file if it were not tracked."""
        return self._is_caught(name, self._read_rules(name), first_depth=1)

    def singles_out(self, name: str) -> bool:
        """Say whether the file would still be ignored without the rules for the whole bank."""
        rules = self._read_rules(name)
        finer_rules = [rule for rule in rules if not self._catches_every_note(rule)]
        if not any(self._spares_notes(rule, finer_rules) for rule in rules):
            rules = finer_rules
        return self._is_caught(name, rules, first_depth=len(self._bank_path) + 1)

    def tracks(self, name: str) -> bool:
        """Say whether the file is in git's index."""
        return self._split(*name.split("/")) in self._tracked

    def is_current(self) -> bool:
        """Say whether the rules and settings that have been read are still the same."""
        return self._sources.are_unchanged()

    def notice_staging(self) -> None:
        """Have `tracks` ask git again, if the index has changed since it did."""
        if not self._index.are_unchanged():
            self._index = Sources()
            vars(self).pop("_tracked", None)

    @cached_property
    def _tracked(self) -> set[Parts]:
        self._index.add(self._git.own / "index")
        # From the root, since the bank's folder may not exist yet.
        folder = self._bank.relative_to(self._git.root).as_posix()
        names = run_git.Repository(self._git.root, "").fields("ls-files", "-z", "--", folder)
        return {self._split(*name.split("/"))[len(self._bank_path) :] for name in names}

    def _is_caught(self, name: str, rules: Sequence[Rule], first_depth: int) -> bool:
        """Go down to a file as git does: the last match decides, and nothing leaves its folder."""
        path = self._bank_path + self._split(*name.split("/"))
        last_names = _compile_any(tuple(rule.patterns[-1] for rule in rules))
        for depth in range(first_depth, len(path) + 1):
            if not last_names.match(path[depth - 1]):
                continue  # A short cut for nearly every name, past what may be hundreds of rules.
            for rule in reversed(rules):
                is_in_reach = len(rule.start) < depth
                if is_in_reach and rule.matches(path[:depth], is_folder=depth < len(path)):
                    if not rule.is_exception:
                        return True
                    break
        return False

    def _catches_every_note(self, rule: Rule) -> bool:
        if rule not in self._whole_bank_rules:
            depth = len(self._bank_path)
            self._whole_bank_rules[rule] = len(rule.start) <= depth and all(
                self._is_caught(name, [rule], depth + 1) for name in _ANY_NOTES
            )
        return self._whole_bank_rules[rule]

    def _spares_notes(self, rule: Rule, finer_rules: list[Rule]) -> bool:
        """Recognise the "!memory-bank/a.md" that makes "memory-bank/*" mean all but a.md."""
        last = rule.patterns[-1]
        if not rule.is_exception or ("." in last and not is_markdown(last)):
            return False
        path = rule.start + tuple(part for part in rule.patterns if part != ANY_FOLDERS)
        is_for_this_bank = not self._bank_path or self._bank_path[-1] in path[:-1]
        return is_for_this_bank and not any(
            finer.matches(path, is_folder=not is_markdown(last))
            for finer in finer_rules
            if not finer.is_exception
        )

    def _read_rules(self, name: str) -> list[Rule]:
        """Return every rule that bears on a file, the weakest first."""
        return self._read_rules_down_to((self._bank / name).parent)

    def _read_rules_down_to(self, folder: Path) -> list[Rule]:
        if folder not in self._rules_by_folder:
            if folder == self._git.root:
                above = self._read_file(self._find_users_file(), ())
                above += self._read_file(self._git.common / "info" / "exclude", ())
            else:
                above = self._read_rules_down_to(folder.parent)
            start = self._split(*folder.relative_to(self._git.root).parts)
            # Git does not follow a link to a .gitignore.
            own_file = folder / ".gitignore"
            own = [] if own_file.is_symlink() else self._read_file(own_file, start)
            self._rules_by_folder[folder] = above + own
        return self._rules_by_folder[folder]

    def _find_users_file(self) -> Path:
        path = self.settings.get("core.excludesfile", _name_users_file("ignore"))
        return self._git.root / _expand_home(path)

    def _read_file(self, file: Path, start: Parts) -> list[Rule]:
        self._sources.add(file)
        if not file.is_file():
            return []
        text = self._to_characters(file.read_bytes().removeprefix(codecs.BOM_UTF8))
        if self._ignores_case:
            text = text.replace("[:upper:]", "[:lower:]")
        rules = (parse_rule(line.removesuffix("\r"), start) for line in text.split("\n"))
        return [rule for rule in rules if rule]

    def _is_set(self, setting: str) -> bool:
        return self.settings.get(setting, "").lower() not in _FALSE

    def _split(self, *names: str) -> Parts:
        if self._composes_accents:
            names = tuple(unicodedata.normalize("NFC", name) for name in names)
        return tuple(self._to_characters(os.fsencode(name)) for name in names)

    def _to_characters(self, data: bytes) -> str:
        """Return one character for each byte, since git compares bytes."""
        return (data.lower() if self._ignores_case else data).decode("latin-1")


def find_roots(bank: Path) -> list[Path]:
    """Return the root of the bank's repository, and the project's if that is another."""
    roots = [git_folders.find_root(bank)]
    if roots == [bank]:
        roots.append(git_folders.find_root(bank.parent))
    return [root for root in roots if root]


def is_singled_out(checkouts: Sequence[IgnoreRules], name: str) -> bool:
    """Say whether any checkout ignores a file by a rule that is not for the whole bank."""
    return any(rules.ignores(name) and rules.singles_out(name) for rules in checkouts)


@lru_cache(maxsize=256)
def _compile_any(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


def _name_users_file(name: str) -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", name)


def _expand_home(path: str) -> str:
    """Do as git does, which goes by HOME on Windows too."""
    home = os.environ.get("HOME")
    return home + path[1:] if home and path.startswith("~/") else os.path.expanduser(path)


def _list_settings_files(git: GitFolders) -> list[Path]:
    """List the files that `git config` writes, which may not exist yet."""
    users = [os.environ.get("GIT_CONFIG_GLOBAL") or "~/.gitconfig", _name_users_file("config")]
    own = [git.common / "config", git.own / "config.worktree"]
    return [*own, *(Path(_expand_home(path)) for path in users)]


def _read_settings(git: GitFolders, sources: Sources) -> dict[str, str]:
    """Return git's settings for a checkout, under their names in lower case."""
    # Unless it is named, git silently leaves out the settings of a repository that another owns.
    arguments = ("config", "--list", "--show-origin", "-z")
    result = run_git.run(git.root, *arguments, environment={"GIT_DIR": str(git.own)})
    *fields, _ = os.fsdecode(result.stdout).split("\0")
    files = {origin.removeprefix("file:") for origin in fields[::2] if origin.startswith("file:")}
    # These are the system's file, and any that another includes.
    sources.add(*{git.root / file for file in files}.difference(_list_settings_files(git)))
    settings = {}
    for record in fields[1::2]:
        name, has_value, value = record.partition("\n")
        settings[name] = value if has_value else "true"
    return settings
