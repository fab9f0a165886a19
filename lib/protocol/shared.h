// Memory that the shell and all of its workers share, at one address. A job puts the numbers of its
// samples there, and later jobs read them where they lie; records carry only the addresses.
#ifndef MLIRSH_PROTOCOL_SHARED_H
#define MLIRSH_PROTOCOL_SHARED_H

#include "lib/support/text.h"

/// Call it in the shell, before the first fork.
void shared_open(void);
/// For a fork of the shell that is to open its own.
void shared_close(void);

/// A copy that lasts until the shell releases it, aligned for numbers. Its data is null if there is
/// no room.
Span shared_copy(Span bytes);

/// Keeps a program that this process runs from writing there, until the next shared_copy.
void shared_protect(void);

/// At the end of such a scope, the shell releases all that was copied within it.
typedef size_t SharedScope;
SharedScope shared_begin_scope(void);
void shared_end_scope(const SharedScope *start);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SharedScope, shared_end_scope)

#endif
