"""Recognise the text that project generators and hosting sites put in a project's files."""

import re

_BOILERPLATE = re.compile(
    r"(?:bootstrapped|was generated|project created|scaffolded) (?:with|using|by)"
    r"|this (?:template|starter) (?:provides|should help)|this readme would normally"
    r"|easy for you to get started with gitlab|a new flutter (?:package |plugin )?project"
    r"|todo\W+(?:give a short|delete this|add (?:a )?description|put a short|write)"
    r"|everything you need to build a svelte|welcome to your new gem|to start your phoenix server"
    r"|laravel is a web application framework|skeleton application for the laravel"
    r"|a progressive node.js framework|framework typescript starter|look at the nuxt"
    r"|(?:add your|a short|a brief|one paragraph of project|your project) description"
    r"|description goes here|an awesome readme template|lorem ipsum|\{\{[^{}]*\}\}"
    r"|this is an official starter|a blank project for cdk|default template for "
    r"|seasoned astronaut|welcome to your \w+ (?:app|project)|everything you need to run your app"
    r"|^a tauri app$|my electron application|^the laravel framework\W*$",
    re.IGNORECASE,
)
# What the templates of Nygard, adr-tools and MADR have where the decision belongs.
_UNFILLED_RULING = re.compile(
    r"the change that we.re proposing|describes our response to these forces"
    r"|^decision here|^chosen option: \W?[\[{](?:title of )?option 1[\]}](?![(\[])",
    re.IGNORECASE,
)


def is_in(text: str) -> bool:
    """Say whether a generator wrote this text, so that it is not about the project."""
    return bool(_BOILERPLATE.search(text))


def is_in_ruling(text: str) -> bool:
    """Say whether a record's decision is still its template's text."""
    return bool(_UNFILLED_RULING.search(text))
