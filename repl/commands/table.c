// The order of the commands in `help` and the manual.
#include "repl/commands/commands.h"

#define LISTS(...) ((const Command *const[]){__VA_ARGS__, NULL})

const CommandFamily command_families[] = {
    {"The module and the pipeline",
     LISTS(load_commands, record_commands, write_commands, step_commands, history_commands,
           list_commands, run_commands)},
    {"Settings", LISTS(setting_commands)},
    {"Seeing what happened",
     LISTS(diff_commands, query_commands, filecheck_commands, rewrite_commands, browse_commands,
           edit_commands, export_commands)},
    {"Letting the shell find it",
     LISTS(search_commands, execute_commands, fuzz_commands, sweep_commands)},
    {"Your own passes, and the rest",
     LISTS(define_commands, gdb_commands, watch_commands, help_commands, shell_commands)},
    {0},
};
