"""The capture command: learn from assistants' transcripts."""

import sys
from collections.abc import Sequence
from dataclasses import asdict

import click

from memory_bank.cli import output
from memory_bank.cli.asking import ask_about
from memory_bank.cli.groups import Group
from memory_bank.cli.options import Options, agent_option, pass_options, shared_options
from memory_bank.memory.operations import queue
from memory_bank.memory.operations.candidates import list_waiting
from memory_bank.memory.operations.candidates import review as review_candidates
from memory_bank.memory.scope import Scope
from memory_bank.sources.capture import candidates, daemon, run, settings
from memory_bank.tools import candidates as candidates_tool
from memory_bank.tools.replies import success
from memory_bank.tools.tool import Call


@click.group(cls=Group)
def capture() -> None:
    """Find lessons in this project's Claude Code and Cline transcripts."""


@capture.command("run")
@shared_options
@pass_options
def run_once(options: Options) -> None:
    """Read what is new in the transcripts, once."""
    bank = options.workspaces.bank()
    report = run.run(bank, settings.load(), is_asked_for=True)
    waiting = candidates.count(bank.tree)
    options.exit_if_json(success(waiting=waiting, **asdict(report)))
    output.warnings(report.problems)
    summary = (
        f"Transcripts: {report.transcripts}. New candidates: {report.found}. Waiting: {waiting}."
    )
    if waiting:
        summary += " Go through them with: memory-bank capture review"
    output.line(summary)


@capture.command()
@shared_options
@pass_options
def start(options: Options) -> None:
    """Turn capture on for this project, in your one background process."""
    location = options.workspaces.bank().location
    settings.turn_on(location)
    pid, is_new = daemon.start()
    options.exit_if_json(success(pid=pid, started=is_new, log=str(daemon.log_file())))
    state = "started" if is_new else "was already running"
    output.line(f"Capture is on for {location.project}. Process {pid} {state}.")


@capture.command()
@click.option("--all", "everywhere", is_flag=True, help="For every project.")
@shared_options
@pass_options
def stop(options: Options, everywhere: bool) -> None:
    """Turn capture off for this project. The process stops with the last one."""
    if everywhere:
        settings.turn_off(settings.load().projects)
    else:
        settings.turn_off([options.workspaces.bank().location])
    other_count = len(settings.load().projects)
    has_stopped = other_count == 0 and daemon.stop()
    options.exit_if_json(success(stopped=has_stopped, other_projects=other_count))
    if other_count:
        output.line(f"Capture is off here, and on for {other_count} more; --all stops those.")
    else:
        output.line("Capture is off.")


@capture.command()
@shared_options
@pass_options
def status(options: Options) -> None:
    """Say whether capture is on and running, and how many candidates wait."""
    bank = options.workspaces.bank()
    is_on = settings.is_on(bank.location)
    pid = daemon.running_pid()
    waiting = len(candidates.load(bank.folder).waiting)
    log = str(daemon.log_file())
    options.exit_if_json(
        {"on": is_on, "running": pid is not None, "pid": pid, "waiting": waiting, "log": log}
    )
    if pid is not None:
        process = f"running as {pid}"
    elif is_on:
        process = "not running; capture start starts it"
    else:
        process = "not running"
    state = "on" if is_on else "off"
    output.line(f"Capture is {state} for this project. The process is {process}.")
    output.line(f"Candidates waiting: {waiting}")
    output.line(f"Log: {log}")


@capture.command()
@click.option(
    "--accept", multiple=True, metavar="ID", help="Save this one to the bank. May be repeated."
)
@click.option(
    "--reject", multiple=True, metavar="ID", help="Never offer this one again. May be repeated."
)
@agent_option
@shared_options
@pass_options
def review(options: Options, accept: tuple[str, ...], reject: tuple[str, ...]) -> None:
    """List the candidates. On a terminal, ask about each."""
    scope = options.open_scope()
    if options.json:
        output.json(candidates_tool.run(Call(scope), 0, accept, reject))
    elif accept or reject:
        _decide(options, scope, accept, reject)
    elif not (waiting := list_waiting(scope)):
        output.note("No candidate waits.")
    elif sys.stdin.isatty():
        ask_about(options, scope, queue.list_candidates(scope))
    else:
        for candidate in waiting:
            source = candidate.source
            output.line(f"{candidate.id}  {candidate.kind} · {source.client} · {source.time}")
            output.line(output.indented(candidate.content, 2))


def _decide(options: Options, scope: Scope, accept: Sequence[str], reject: Sequence[str]) -> None:
    reviewed = review_candidates(scope, accept=accept, reject=reject)
    for accepted in reviewed.accepted:
        output.line(f"Saved to {accepted.file}. Id: {accepted.id}")
    if reviewed.rejected:
        output.line(f"Rejected {len(reviewed.rejected)}.")
    output.caption(f"Undo: {options.spell_undo(reviewed.undo_id)}")
