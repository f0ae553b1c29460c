"""The failures that reach a person as one message instead of a traceback."""


class WorkbenchError(Exception):
    """Its message says what is wrong, where, and what to do."""


class InputError(WorkbenchError):
    """Bad usage or input: trying again unchanged cannot help."""


class Incomplete(WorkbenchError):
    """The run cannot go on now (a cap, a dead server, a full disk), but can be resumed."""


class Stopped(Incomplete):
    """The analyst stopped the run."""
