"""The web page where people read and tend a bank. Start at `routes`, and at static/app.js.

Each route is a function of a `Scope` and typed arguments, which calls the library as a command
does. static/ is served with no build step.
"""
