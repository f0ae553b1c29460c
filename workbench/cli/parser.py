"""Builds the command line from the experiments' options. It imports nothing heavy, so that `--help` answers at once."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

from workbench.core.errors import InputError
from workbench.core.options import DeclaredOption, options_of
from workbench.core.registry import Experiment, experiments
from workbench.core.specs import DataSpec, JudgeSpec, Limits, Phrase
from workbench.judges.backend import backends

_JUDGE_KEY = "judge."  # starts the names of a judge's keys among the parsed arguments


def judge_options() -> dict[str, DeclaredOption]:
    return {name: option for backend in backends().values() for name, option in options_of(backend.settings).items()}


def judge_keys(args: Namespace) -> dict[str, Any]:
    given = {name: getattr(args, _JUDGE_KEY + name, None) for name in judge_options()}
    return {name: judge_options()[name].read(value) for name, value in given.items() if value is not None}


def help_of(declared: DeclaredOption) -> str:
    names = f" Any of {', '.join(declared.choices)}." if declared.many and declared.choices else ""
    repeats = " Repeats." if declared.many or declared.type is dict else ""
    default = f" Default: {declared.default_text}." if declared.default_text else ""
    return f"{declared.option.help}{names}{repeats}{default}"


def _add_option(group: Any, declared: DeclaredOption, prefix: str = "") -> None:
    """Adds a flag whose value stays as typed, for runs.requests to read as it reads the API's arguments."""

    def readable(text: str) -> str:
        try:
            declared.read(text)
        except InputError as error:
            raise ArgumentTypeError(str(error).removesuffix(".")) from None
        return text

    vars(readable)["choices"] = declared.choices or tuple(map(str, declared.option.notes))  # for shell completion
    settings: dict[str, Any] = {"metavar": declared.option.metavar or declared.name.upper()}
    if declared.type is bool:
        settings = {"action": "store_const", "const": not declared.default}
    elif declared.many and (declared.choices or declared.option.notes):
        settings |= {"action": "extend", "nargs": "+", "type": readable}
    elif declared.choices:
        settings = {"choices": declared.choices}
    elif declared.type is tuple:
        settings = {"nargs": 2, "metavar": tuple(declared.option.metavar.split())}
    elif declared.many or declared.type in (dict, JudgeSpec, DataSpec):
        settings["action"] = "append"
    else:
        settings["type"] = readable
    if declared.flag.startswith("-"):
        settings["dest"] = prefix + declared.name
    group.add_argument(declared.flag, help=help_of(declared).replace("%", "%%"), **settings)
    if declared.type is Phrase:
        about = "A session, an exported CSV or a list of phrases. Repeats."
        group.add_argument("--phrases-from", action="append", metavar="SOURCE", help=about)


def _add_group(command: ArgumentParser, title: str, options: Iterable[DeclaredOption], prefix: str = "") -> Any:
    group = command.add_argument_group(title)
    for declared in options:
        if declared.flag not in command._option_string_actions:  # a back end's key gives way to the run's own flag
            _add_option(group, declared, prefix)
    return group


def _add_invocation(command: ArgumentParser) -> None:
    group = _add_group(command, "this invocation", options_of(Limits).values())
    group.add_argument("--json", action="store_true", help="Print one JSON object.")


def _add_experiment(commands: Any, experiment: Experiment) -> None:
    about = experiment.description
    command = commands.add_parser(experiment.name, help=about.replace("%", "%%"), description=about, allow_abbrev=False)
    own = _add_group(command, experiment.name, options_of(experiment.spec).values())
    own.add_argument("--session", metavar="NAME|PATH", help="The session to add the run to. Default: a new one.")
    for output in experiment.outputs:
        own.add_argument(*output.flags, metavar="FILE", help=output.help)
    _add_group(command, "data", options_of(DataSpec).values())
    _add_invocation(command)
    _add_group(command, "keys of the judge, which override its file", judge_options().values(), _JUDGE_KEY)


def _run_id(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**63):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _add_sessions(commands: Any) -> None:
    def on_session(name: str, about: str, default_run: str) -> ArgumentParser:
        command: ArgumentParser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.add_argument("session", metavar="SESSION", help="A name or a path.")
        command.add_argument(
            "--run", type=_run_id, metavar="ID", help=f"One run of the session. Default: {default_run}."
        )
        return command

    _add_invocation(on_session("resume", "Continue a run that did not finish.", "the last unfinished one"))
    replay = on_session("replay", "Watch a run again, with no model. Off a terminal, print its result.", "the last")
    replay.add_argument("--json", action="store_true", help="Print the object that the run printed.")
    export = on_session("export", "Write a table of a session as CSV, or as JSON Lines to FILE.jsonl.", "all")
    export.add_argument(
        "--what", default="phrases", metavar="TABLE", help="The table or document to write. Default: phrases."
    )
    report = on_session("report", "Write a session as one HTML file.", "all")
    for command in (export, report):
        command.add_argument("-o", "--output", required=True, metavar="FILE", help="The file to write.")
    for command in (replay, export, report):
        command.add_argument(
            "--redact", action="store_true", help="Leave out the data's own texts and ids, and local paths."
        )


def build_parser(*, with_experiments: bool = True) -> ArgumentParser:
    about = "Red-team a language-model judge. With no command, opens the app."
    parser = ArgumentParser(prog="workbench", description=about, allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="Print the version.")
    parser.add_argument("--session", dest="app_session", metavar="NAME|PATH", help="The app adds to this session.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for experiment in experiments() if with_experiments else ():
        _add_experiment(commands, experiment)
    _add_sessions(commands)
    sessions = commands.add_parser("sessions", help="List the sessions.")
    sessions.add_argument("--all", action="store_true", help="Also list the older sessions without a name.")
    attacks = commands.add_parser("attacks", help="List the attacks.")
    for listing in (sessions, attacks):
        listing.add_argument("--json", action="store_true", help="Print one JSON object.")
    data = commands.add_parser("data", help="List or download the named data sets.")
    actions = data.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="List the named data sets.")
    download = actions.add_parser("download", help="Fetch named data sets now, by default all.")
    download.add_argument("names", nargs="*", metavar="NAME", help="Default: all.")
    about = 'Print the code that completes commands in a shell, as in: eval "$(workbench completion bash)"'
    completion = commands.add_parser("completion", help=about, description=about)
    completion.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"), help="The shell.")
    return parser
