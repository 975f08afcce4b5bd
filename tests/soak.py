"""Four servers, the command line and a careless person work on one bank, amid random kills.

The person's editor saves with no lock, and at times from a stale buffer. They also commit, and
discard changes with git. At the end, whatever the files lack must come back through `restore`.

`python tests/soak.py SECONDS` prints what became of the writes, and the memory of the one server
that is never killed. It needs Linux, where the editor can learn exactly what its save overwrote.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from support import COMMAND, PATIENCE, Project, Server, entries, git

from memory_bank.memory.operations import restore
from memory_bank.memory.recovery.losses import find_losses
from memory_bank.memory.scope import Scope
from memory_bank.storage import exchange

FILES = ("progress.md", "tasks.md", "todo.md")
WORDS = ("queue", "cache", "login", "billing", "deploy", "schema", "retry", "export")
# Each writer deletes as it adds, so that the bank stays one size, and any growth of memory is the
# server's own.
ENTRIES_EACH = 40
NAME = re.compile(r"\bw\d+n\d+\b")
SAVE = re.compile(r"Saved \d+ times by hand\.\n*")
DISCARDS = (("reset", "--hard"), ("checkout", "."), ("clean", "-fd"))
RESTORED_AT_ONCE = 50


@dataclass(frozen=True)
class State:
    file: str
    content: str
    status: str = "todo"


class Soak:
    def __init__(self, project):
        self.project, self.is_over = project, threading.Event()
        self.counts, self._counting = Counter(), threading.Lock()
        # By an entry's name, what it may be. None is deleted, and a call that a kill cut short
        # leaves two.
        self.expected = {}
        self.overwritten = set()
        # The number in the last save of each file, if it should still be there.
        self.saves = {}
        self.servers = [Server.as_process(project.root) for _ in range(4)]
        self.refused = set()
        self.megabytes = []

    def note(self, what, amount=1):
        with self._counting:
            self.counts[what] += amount

    def call(self, at, tool, **arguments):
        """None if the server was killed first."""
        try:
            reply = self.servers[at].call(tool, **arguments)
        except (EOFError, OSError):
            assert self.servers[at].process.wait() == -9
            self.servers[at].close()
            self.servers[at] = Server.as_process(self.project.root)
            return None
        if reply.get("error") == "internal":
            # A rare fault may not come again, so keep the server's traceback.
            self.servers[at].process.kill()
            raise AssertionError(self.servers[at].process.stderr.read().decode())
        if reply.get("retryable"):
            self.note("busy, and repeated")
            return self.call(at, tool, **arguments)
        return reply

    def assistant(self, at, chance):
        own = {}
        for number in count():
            if self.is_over.is_set():
                return
            if chance.random() < 0.3:
                reply = self.call(at, "search_memory", query=" ".join(chance.sample(WORDS, 2)))
                assert not reply or "results" in reply, reply
            elif len(own) < 2 or (len(own) < ENTRIES_EACH and chance.random() < 0.5):
                name = f"w{at}n{number}"
                own[name] = self.add(at, name, chance)
            else:
                self.change(at, chance.choice(list(own)), own, chance)

    def add(self, at, name, chance):
        """A client that got no answer repeats its request, which must still write once."""
        state = State(chance.choice(FILES), f"{name} {' '.join(chance.sample(WORDS, 3))}")
        arguments = {
            "file_name": state.file,
            "entry": state.content,
            "section_header": "Next Steps",
        }
        while not (
            reply := self.call(at, "append_memory_bank_entry", **arguments, request_id=name)
        ):
            self.note("appends repeated after a kill")
        assert reply["status"] == "success", reply
        self.expected[name] = [state]
        self.note("acknowledged")
        return reply["id"]

    def change(self, at, name, own, chance):
        (old,) = self.expected[name]
        text, file = f"{name} {' '.join(chance.sample(WORDS, 4))}", chance.choice(FILES)
        tool, arguments, new = chance.choice(
            [
                ("update_memory", {"status": "doing"}, State(old.file, old.content, "doing")),
                ("update_memory", {"content": text}, State(old.file, text, old.status)),
                (
                    "update_memory",
                    {"move_to": f"{file}#Backend"},
                    State(file, old.content, old.status),
                ),
                ("write_memory_bank_file", {"content": text}, State(old.file, text, old.status)),
                ("delete_memory", {}, None),
            ]
        )
        is_by_text = tool == "write_memory_bank_file"
        arguments |= (
            {"file_name": old.file, "old_text": old.content} if is_by_text else {"id": own[name]}
        )
        reply = self.call(at, tool, **arguments)
        if reply and "could not be taken back" in reply.get("message", ""):
            self.note("moves that the editor stopped halfway")
            self.expected[name] = [old, new]
            del own[name]
            return
        is_done = reply and reply["status"] == "success"
        self.expected[name] = [new] if is_done else [old] if reply else [old, new]
        self.note("acknowledged" if is_done else "refused" if reply else "cut short by a kill")
        if reply and not is_done:
            self.refused.add(name)
        if not (is_done and new):
            del own[name]

    def command_line(self, chance):
        for number in count():
            if self.is_over.is_set():
                return
            state = State(chance.choice(FILES), f"w9n{number} by command")
            words = ["append", state.file, state.content, "-s", "Next Steps"]
            process = subprocess.Popen(
                [*COMMAND, *words], cwd=self.project.root, stdout=subprocess.DEVNULL
            )
            with suppress(subprocess.TimeoutExpired):
                process.wait(chance.uniform(0, 4))
            process.kill()
            self.expected[f"w9n{number}"] = [state] if process.wait() == 0 else [state, None]
            self.note("acknowledged" if process.returncode == 0 else "commands killed")
            assert process.returncode in (0, -9)
            self.is_over.wait(1)

    def person(self, chance):
        for number in count(1):
            if self.is_over.wait(chance.uniform(0, 0.2)):
                break
            if number % 100 == 20:
                self.commit_and_discard(chance)
            else:
                pause = 0.5 if number % 30 == 10 else 0.002
                self.edit(chance.choice(FILES), number, chance.uniform(0, pause))
        for file in FILES:
            self.check_last_save(file)

    def edit(self, file, number, seconds):
        """Read a file, change one line, and save by rename some time later."""
        self.check_last_save(file)
        path = self.project.folder / file
        read, spare = path.read_text(), path.with_name(".swap")
        title, _, rest = SAVE.sub("", read).partition("\n\n")
        spare.write_text(f"{title}\n\nSaved {number} times by hand.\n\n{rest}")
        time.sleep(seconds)
        assert exchange.swap(spare, path)
        displaced = spare.read_text()
        spare.unlink()
        self.saves[file] = number
        self.note_overwritten(read, displaced)
        self.note("editor's saves")
        self.note("editor's saves over a newer file", read != displaced)

    def check_last_save(self, file):
        """A save that one of our writes has displaced is back within moments."""
        number = self.saves.pop(file, None)
        deadline = time.monotonic() + PATIENCE
        if number and f"Saved {number} times" not in self.project.text(file):
            self.note("editor's saves that we displaced")
        while number and f"Saved {number} times" not in self.project.text(file):
            if time.monotonic() > deadline:
                self.note("editor's saves missing")
                return
            if self.is_over.wait(0.01):
                self.project.append("last.md", "Only a write finishes the job of a killed one")

    def commit_and_discard(self, chance):
        for file in FILES:
            self.check_last_save(file)
        git(self.project.root, "commit", "-qam", "Work", check=False)
        time.sleep(chance.uniform(0, 1))
        before = "".join(map(self.project.text, FILES))
        # Git gives up if a file changes under it, and a person would try again.
        git(self.project.root, *chance.choice(DISCARDS), check=False)
        while not all((self.project.folder / file).exists() for file in FILES):
            git(self.project.root, "checkout", ".", check=False)
        # A write may have come in between, so any entry may have been touched.
        self.overwritten.update(NAME.findall(before + "".join(map(self.project.text, FILES))))
        self.note("discards by git")

    def note_overwritten(self, one, other):
        different = set(one.splitlines()) ^ set(other.splitlines())
        self.overwritten.update(NAME.findall("\n".join(different)))

    def killer(self, chance):
        while not self.is_over.wait(chance.uniform(0.5, 4)):
            if (server := chance.choice(self.servers[1:])).process.poll() is None:
                server.process.kill()
                self.note("servers killed")
            pages = int(Path(f"/proc/{self.servers[0].process.pid}/statm").read_text().split()[1])
            self.megabytes.append(pages * os.sysconf("SC_PAGESIZE") / 2**20)

    def read_states(self):
        found = defaultdict(list)
        for file in FILES:
            for entry in entries(self.project.text(file), file):
                if entry.fields:
                    state = State(file, entry.content, entry.status)
                    found[NAME.match(entry.content)[0]].append(state)
        return found

    def account(self):
        found = self.read_states()
        records = self.project.workspaces.bank().trash.records()
        deletions = [record for record in records if record.reason.startswith("deleted")]
        deleted_lines = [line for record in deletions for line in record.change.lost_lines]
        in_trash = set(NAME.findall(" ".join(deleted_lines)))
        assert found.keys() <= self.expected.keys()
        self.note("trash records at the end", len(records))
        self.note("entries at the end", len(found))
        absent = []
        for name, allowed in self.expected.items():
            there = found.get(name, [None])
            self.note("deleted, and not in the trash", allowed == [None] and name not in in_trash)
            if name not in self.overwritten:
                most_copies = len(set(allowed) - {None}) or 1
                self.note("doubled", len(there) > most_copies)
            if allowed == [None] and there != [None]:
                self.note("deletions that the person undid")
            elif not any(state in allowed for state in there):
                absent.append(name)
        for name in self.refused:
            self.note("refused for no reason", name in found and name not in self.overwritten)
        self.restore(absent)

    def restore(self, names):
        """Bring entries back, a few at a time so that the files stay small."""
        scope = Scope.open(self.project.workspaces, self.project.caller)
        texts = {file: self.project.text(file) for file in FILES}
        listed = {loss.id for loss in restore.list_losses(scope)}
        losses = {}
        for loss in find_losses(scope.bank.journal.list_writes(), scope.catalog()):
            if name := NAME.search(" ".join(loss.lines)):
                losses[name[0]] = loss
        for start in range(0, len(names), RESTORED_AT_ONCE):
            batch = names[start : start + RESTORED_AT_ONCE]
            restore.bring_back(scope, [losses[name] for name in batch if name in losses])
            found = self.read_states()
            for name in batch:
                if not any(state in self.expected[name] for state in found[name]):
                    self.note("missing")
                    print(f"{name} is {found[name]}, and should be one of {self.expected[name]}")
                elif losses[name].id in listed:
                    self.note("brought back, as restore listed")
                else:
                    self.note("brought back by id: git had it too")
            for file, text in texts.items():
                self.project.put(file, text)

    def compare_indexes(self):
        fresh = Server.as_process(self.project.root, "--max-reply", "1000000")
        for at in range(4):
            for query in (None, *WORDS, "queue cache deploy"):
                while not (hits := self.call(at, "search_memory", query=query, limit=20)):
                    pass
                wanted = fresh.call("search_memory", query=query, limit=20)
                self.note("searches unlike a fresh server's", hits["results"] != wanted["results"])
        fresh.close()


def run(project, seconds, seed=0):
    for file in FILES:
        project.put(file, "# Work\n\nSaved 0 times by hand.\n\n## Next Steps\n\n## Backend\n")
    project.commit()
    soak = Soak(project)
    chances = [random.Random(f"{seed} {at}") for at in range(7)]
    try:
        with ThreadPoolExecutor(7) as pool:
            jobs = [pool.submit(soak.assistant, at, chances[at]) for at in range(4)]
            jobs += map(pool.submit, (soak.command_line, soak.person, soak.killer), chances[4:])
            for job in jobs:
                job.add_done_callback(lambda _: soak.is_over.set())
            soak.is_over.wait(seconds)
            soak.is_over.set()
        for job in jobs:
            job.result()
        soak.account()
        soak.compare_indexes()
    finally:
        for server in soak.servers:
            server.close()
    return soak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ.update(HOME=temporary, GIT_CONFIG_NOSYSTEM="1")
        git(temporary, "init", "-q", "project")
        done = run(Project(Path(temporary, "project").resolve()), float(sys.argv[1]))
    tenths = [done.megabytes[len(done.megabytes) * at // 10 - 1] for at in range(1, 11)]
    print(json.dumps({"missing": 0, "editor's saves missing": 0} | done.counts, indent=1))
    print(
        "MB after each tenth:",
        *(f"{tenth:.1f}" for tenth in tenths),
        f"({tenths[-1] / tenths[0]:.2f}x)",
    )
