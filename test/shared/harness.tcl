# Runs mlirsh on a pty with a private home. Tests wait on output and never sleep.
set timeout 20
log_user 0
match_max -d 1000000
set home [exec mktemp -d]
set mlirsh $env(MLIRSH_BUILD)/bin/mlirsh
set faulty $env(MLIRSH_BUILD)/test/mlirsh-faulty
set screen ""
foreach name {XDG_STATE_HOME XDG_CONFIG_HOME XDG_DATA_HOME MLIRSH_PAGER LESS COLUMNS VISUAL} {
    unset -nocomplain env($name)
}
array set env [list HOME $home INPUTRC $home/inputrc TERM xterm NO_COLOR 1 PAGER "" LC_ALL C.UTF-8]
exit -onexit {file delete -force $home}

proc write {path text} {
    file mkdir [file dirname $path]
    set file [open $path w]
    puts $file $text
    close $file
}
write $home/inputrc ""

proc fail {why} {
    global screen
    catch {expect -timeout 0 -re {.+} {append screen $expect_out(buffer)}}
    puts "FAILED: $why\n--- the screen:\n[string map [list \x1b {\e}] [string range $screen end-4000 end]]"
    exit 1
}

# Waits for a regular expression, and returns all that came up to its end.
proc see {pattern} {
    global screen spawn_id
    expect {
        -re $pattern {append screen $expect_out(buffer); return $expect_out(buffer)}
        timeout {fail "no $pattern"}
        eof {append screen $expect_out(buffer); fail "it ended before $pattern"}
    }
}

proc prompt {} {
    return [see {mlirsh[^\r\n]*> $}]
}

# Types a command, and returns what it printed.
proc type {line} {
    send -- "$line\r"
    see {\n}
    return [prompt]
}

proc has {text pattern} {
    if {![regexp -- $pattern $text]} {fail "expected $pattern"}
}

proc lacks {text pattern} {
    if {[regexp -- $pattern $text]} {fail "did not expect $pattern"}
}

proc launch {args} {
    global spawn_id spawn_out stty_init
    set stty_init "sane rows 30 columns 100"
    spawn -noecho {*}$args
}

proc start {args} {
    global mlirsh
    launch $mlirsh {*}$args
    return [prompt]
}

proc leave {} {
    send "\x04"
    expect {
        eof {}
        timeout {fail "Ctrl-D did not leave"}
    }
    if {[lrange [wait] 3 end] ne "0"} {fail "it did not exit with 0"}
}
