// What each key does. None of it waits for a job.
#ifndef MLIRSH_REPL_BROWSE_KEYS_H
#define MLIRSH_REPL_BROWSE_KEYS_H

#include "repl/browse/browser.h"

/// `key` is as screen_key gives it.
void browser_press(Browser *browser, int key);

#endif
