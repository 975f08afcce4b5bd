"""MCP prompts, which clients offer as slash commands, and the server's instructions."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from mcp import types
from mcp.shared.exceptions import MCPError

from memory_bank.errors import BankError, clip
from memory_bank.markdown.hidden import reveal
from memory_bank.memory.operations.review import Review
from memory_bank.server import review_prompt
from memory_bank.tools import dispatch, replies, selection
from memory_bank.tools.replies import Reply

# A function that calls get_context with the given arguments.
FetchBrief = Callable[[dict[str, str]], Awaitable[Reply]]
# A function that reviews the bank of a workspace.
FetchReview = Callable[[str], Awaitable[Review]]

# The model gets the whole task, but the start of it is enough to search by.
_TASK_CHARACTERS_TO_SEARCH = 2000

# Each sentence is used only if the server offers its tool. Keep them short, because Codex shows a
# model only the first 250 characters.
_INSTRUCTIONS = {
    "get_context": "Call get_context first, unless the conversation already has its brief.",
    "save_memory": "Record decisions, tasks and errors with save_memory.",
    "search_memory": "Find more with search_memory.",
    "manage_session": "Before you stop, call manage_session with end.",
}
_UPDATE_TEXT = """\
Update the memory bank from this conversation.

1. Unless this conversation already has the brief, call get_context to see what the bank says.
2. With save_memory, record each new decision with its reason, and each new task, convention, \
error and dead end. Give supersedes when one replaces an entry.
3. With update_memory, set finished tasks to done and answered questions to resolved, and correct \
what is now wrong.
4. If the focus has moved, resolve the old one and save the new one with kind focus and key current.
5. If the design or the stack has changed, correct what the brief says of them.

Save only what a later task would need and could not learn from the code. Then tell me what \
changed."""
_HAND_OFF_TEXT = """\
Hand this work off to whoever continues it, who will see none of this conversation.

1. With save_memory and update_memory, record any decision, dead end or task that is not in the \
memory bank yet.
2. Call manage_session with action end. In summary, say what was done, what failed and what state \
the code is in. In next_steps, give one action a line, the first of them ready to start. Each \
becomes a task, so close the earlier ones that the reply names, if they are over."""
_DESCRIBE_TEXT = """\
Describe this project in its memory bank, for somebody who has never seen it.

1. Unless this conversation already has the brief, call get_context. Fill in only what it lacks.
2. Read the README, the manifests, the layout of the folders, the entry points and a few tests.
3. Purpose: in two or three sentences, say what the project does and for whom. Pass that to \
initialize_memory_bank as project_brief_content. If it is not saved, add it with \
append_memory_bank_entry to productContext.md, under the heading Project Brief.
4. Design: with save_memory, kind pattern and a short key, record each of the three to six things \
that explain the most: the main parts, how data flows, and where a change usually goes. Name paths.
5. Conventions: with save_memory, kind convention and a short key, record each rule that the code \
keeps and a newcomer would break, such as how errors are handled, or how tests are written and run.

Save only what you have seen in the code, in a sentence or two each. Do not copy the decision \
records or your rules files, which are searched already. Then tell me what you saved, and what you \
were unsure of."""
# The other prompt, start_task, is built from the brief.
_FIXED_TEXTS = {
    "update_memory_bank": _UPDATE_TEXT,
    "hand_off": _HAND_OFF_TEXT,
    "describe_project": _DESCRIBE_TEXT,
    "review_memory_bank": review_prompt.INSTRUCTIONS,
}

_WORKSPACE = types.PromptArgument(
    name="workspace", description="The project's path or name, if not the default."
)
_NOTES = types.PromptArgument(name="notes", description="Anything to be sure to include.")
_PROMPTS = [
    types.Prompt(
        name="start_task",
        title="Start a task",
        description="The project's brief, followed by your task.",
        arguments=[
            types.PromptArgument(name="task", description="What to do."),
            types.PromptArgument(name="files", description="Paths that it touches, with commas."),
            _WORKSPACE,
        ],
    ),
    types.Prompt(
        name="update_memory_bank",
        title="Update the memory bank (UMB)",
        description="UMB: save what this conversation decided and learned.",
        arguments=[_NOTES, _WORKSPACE],
    ),
    types.Prompt(
        name="hand_off",
        title="Hand off",
        description="End the session with a summary and next steps.",
        arguments=[_NOTES, _WORKSPACE],
    ),
    types.Prompt(
        name="review_memory_bank",
        title="Review the memory bank",
        description="Check the notes that are in doubt against the code, and settle each.",
        arguments=[_WORKSPACE],
    ),
    types.Prompt(
        name="describe_project",
        title="Describe the project",
        description="Fill in the project's purpose, design and conventions from its code.",
        arguments=[_NOTES, _WORKSPACE],
    ),
]


def build_instructions(tools: Collection[str]) -> str:
    """Return what a client should tell its model about a server that offers these tools."""
    sentences = ["This project's memory is a folder of Markdown."]
    sentences += [sentence for tool, sentence in _INSTRUCTIONS.items() if tool in tools]
    if "save_memory" not in tools and "append_memory_bank_entry" in tools:
        sentences.append("Record each decision and finished step with append_memory_bank_entry.")
    return " ".join(sentences)


def list_prompts(tools: Collection[str]) -> list[types.Prompt]:
    """Return the prompts that send the model to no tools but these."""
    withheld = selection.withheld(tools)
    usable = []
    for prompt in _PROMPTS:
        text = _FIXED_TEXTS.get(prompt.name, "")
        if not any(tool in text for tool in withheld):
            usable.append(prompt)
    return usable


def find_prompt(name: str, tools: Collection[str]) -> types.Prompt:
    """Return the prompt with this name. Raise MCPError if it is not offered with these tools."""
    prompts = {prompt.name: prompt for prompt in list_prompts(tools)}
    if name not in prompts:
        message = f'There is no prompt "{clip(name)}". Use {", ".join(prompts)}.'
        raise MCPError(types.INVALID_PARAMS, reveal(message))
    return prompts[name]


async def fill_prompt(
    prompt: types.Prompt,
    arguments: dict[str, str],
    fetch_brief: FetchBrief,
    fetch_review: FetchReview,
) -> types.GetPromptResult:
    """Return the message that the prompt stands for, given the user's arguments."""
    names = [argument.name for argument in prompt.arguments or ()]
    values = {name: arguments.get(name, "").strip() for name in names}
    if prompt.name == "review_memory_bank":
        try:
            paragraphs = review_prompt.write_queue(await fetch_review(values["workspace"]))
        except BankError as error:
            raise MCPError(types.INVALID_PARAMS, reveal(error.message)) from error
    elif prompt.name in _FIXED_TEXTS:
        paragraphs = [_FIXED_TEXTS[prompt.name]]
        if values["notes"]:
            paragraphs.append(f"Be sure to include: {values['notes']}")
        if prompt.name == "update_memory_bank":
            # If there is no bank to review, the model's first call will say why.
            with suppress(BankError):
                paragraphs += review_prompt.write_top_few(await fetch_review(values["workspace"]))
    else:
        paragraphs = await _write_start_task(values, fetch_brief)
    if values["workspace"]:
        paragraphs.append(f"Pass workspace {values['workspace']} in each memory bank call.")
    content = types.TextContent(type="text", text=reveal("\n\n".join(paragraphs)))
    message = types.PromptMessage(role="user", content=content)
    return types.GetPromptResult(description=prompt.description, messages=[message])


async def _write_start_task(values: dict[str, str], fetch_brief: FetchBrief) -> list[str]:
    """Return the paragraphs of start_task: the brief, and then the user's task."""
    reply = await fetch_brief(values | {"task": values["task"][:_TASK_CHARACTERS_TO_SEARCH]})
    if dispatch.is_error(reply):
        raise MCPError(types.INVALID_PARAMS, reveal(reply["message"]))
    task = values["task"] or "Say where the work stands, and propose the next step."
    return [
        replies.to_text(reply),
        "The brief above is from this project's memory bank.",
        f"# Task\n\n{task}",
    ]
