"""Recognise the text that project generators and hosting sites put in a README or a manifest."""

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
    r"|this is an official starter|a blank project for cdk|default template for ",
    re.IGNORECASE,
)


def is_in(text: str) -> bool:
    """Say whether a generator wrote this text, so that it is not about the project."""
    return bool(_BOILERPLATE.search(text))
