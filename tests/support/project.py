"""Drive one project's bank, through its tools and its commands."""

import subprocess

from memory_bank.markdown.entry import digest
from memory_bank.memory.operations import restore
from memory_bank.memory.scope import Caller, Scope
from memory_bank.memory.workspaces import Workspaces
from memory_bank.sources.capture import candidates
from memory_bank.storage.locate import Launch
from memory_bank.tools import dispatch
from support.command import COMMAND, run_command
from support.files import put, tree
from support.system import PATIENCE, git


class Project:
    def __init__(self, root):
        self.root = root
        self.folder = root / "memory-bank"
        self.restart()

    def restart(self):
        self.workspaces = Workspaces(Launch(self.root))
        self.caller = Caller()

    @property
    def scope(self):
        return Scope.open(self.workspaces, self.caller)

    def put(self, name, content):
        return put(self.folder / name, content)

    def text(self, name):
        return (self.folder / name).read_bytes().decode()

    def raw(self, tool, max_reply=None, **arguments):
        return dispatch.call_tool(self.workspaces, tool, arguments, max_reply, self.caller)

    def ok(self, tool, **arguments):
        reply = self.raw(tool, **arguments)
        assert not dispatch.is_error(reply), reply
        return reply

    def fails(self, code, tool, **arguments):
        reply = self.raw(tool, **arguments)
        assert reply.get("error") == code, reply
        assert list(reply) == ["status", "error", "message", "retryable"]
        return reply

    def pages(self, tool, **arguments):
        pages = [self.ok(tool, **arguments)]
        while "next_offset" in pages[-1]:
            pages.append(self.ok(tool, **arguments, offset=pages[-1]["next_offset"]))
        return pages

    def status(self, **arguments):
        return self.ok("check_memory_bank_status", **arguments)

    def read(self, name, section=None, **arguments):
        return self.ok("read_memory_bank_file", file_name=name, section_header=section, **arguments)

    def append(self, name, entry, section=None, **arguments):
        return self.ok(
            "append_memory_bank_entry",
            file_name=name,
            entry=entry,
            section_header=section,
            **arguments,
        )

    def write(self, name, content, section=None, **arguments):
        return self.ok(
            "write_memory_bank_file",
            file_name=name,
            content=content,
            section_header=section,
            **arguments,
        )

    def replace(self, name, content, section=None):
        return self.write(
            name, content, section, expected_version=self.read(name, section)["version"]
        )

    def search(self, query=None, **arguments):
        return self.ok("search_memory", query=query, **arguments)["results"]

    def found(self, query=None, **arguments):
        return [hit["content"] for hit in self.search(query, **arguments)]

    def get(self, entry_id):
        return self.ok("get_memory", id=entry_id)["entry"]

    def save(self, kind, content, **arguments):
        return self.ok("save_memory", kind=kind, content=content, **arguments)["id"]

    def update(self, entry_id, **arguments):
        return self.ok("update_memory", id=entry_id, **arguments)

    def id_of(self, words):
        (found,) = [hit["id"] for hit in self.search(limit=100) if words in hit["content"]]
        return found

    def links(self, entry_id, **arguments):
        pages = self.pages("get_memory", id=entry_id, **arguments)
        found = [link for page in pages for link in page["links"]]
        return [
            (link["direction"], link["relation"], link.get("id") or link["target"])
            for link in found
        ]

    def session(self, action, **arguments):
        return self.ok("manage_session", action=action, **arguments)

    def brief(self, **arguments):
        return self.ok("get_context", **arguments)["brief"]

    def restore(self, trash_id):
        """Undo a write, and return what the command would say."""
        return " ".join(restore.undo(self.scope, trash_id))

    def offer(self, *texts, kind="preference"):
        """Put candidates in the review list, as capture would."""
        source = candidates.CandidateSource("cline", "talk.json", "2026-01-05T14:30:00Z")
        with candidates.changing(self.folder) as state:
            for text in texts:
                state.waiting[digest(text)] = candidates.Candidate(digest(text), kind, text, source)

    def commit(self, message="Work", *flags):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "--allow-empty", "-m", message, *flags)
        return git(self.root, "rev-parse", "HEAD").strip()

    def unmerged(self):
        return git(self.root, "diff", "--name-only", "--diff-filter=U").split()

    def refuses(self, code, tool, **arguments):
        """Fails, and leaves every file as it was. Returns the message."""
        before = tree(self.root)
        message = self.fails(code, tool, **arguments)["message"]
        assert tree(self.root) == before
        return message

    def run(self, *arguments, stdin=b"", code=0):
        """Run a command in this process, and check its exit status."""
        done = run_command(self.root, arguments, stdin)
        assert done.returncode == code, done
        return done

    def run_process(self, *arguments, stdin=b"", code=0):
        """Run a command as a real process, for tests in which the process is the point."""
        options = {"cwd": self.root, "input": stdin, "capture_output": True, "timeout": PATIENCE}
        done = subprocess.run([*COMMAND, *arguments], **options)
        assert done.returncode == code, done
        return done
