"""Python code as a judge: a file or a module in a child process, or a function of the calling program."""
