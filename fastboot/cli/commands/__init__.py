"""One module per command, named as the command is, with "_" for "-".

Its docstring is the help text, `add_arguments(parser)` declares its flags, and `run(args)` does the work.
"""
