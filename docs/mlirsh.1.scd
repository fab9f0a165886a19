mlirsh(1)

# NAME

mlirsh - an interactive shell for MLIR pass pipelines

# SYNOPSIS

*mlirsh* [_FILE_] [*-c* _COMMAND_]... [*-f* _SCRIPT_]... [_options_]

# DESCRIPTION

mlirsh keeps a module and a live pipeline. The IR at step N is the first N steps
applied to the source, exactly as mlir-opt gives it. Step 0 is the source, and
leaving N out means the last step. Passes run in other processes, so one that
crashes or hangs loses nothing.

_FILE_ is loaded first. With no *-c* or *-f*, commands come from standard input:
a prompt on a terminal, a script on a pipe. A line that starts with \# or // is a
comment, and an open bracket or a final backslash continues a line.

Standard output holds only what was asked for. Timing, traces and diagnostics go
to standard error.

# EXIT STATUS

0 on success; 1 if a command of a script failed; 2 for a wrong command line; 130
if a script was interrupted; 141 if the reader of standard output has gone.

# FILES

_$XDG_CONFIG_HOME/mlirsh/rc_
	Commands that run before a prompt.

_$XDG_STATE_HOME/mlirsh/history_
	The command history.

# ENVIRONMENT

*EDITOR*, *VISUAL*, *MLIRSH_PAGER*, *PAGER*, *LESS*, *NO_COLOR*, *TERM* and
*INPUTRC* have their usual meanings. *MLIRSH_LIBDEVICE* names NVIDIA's libdevice,
for PTX.
