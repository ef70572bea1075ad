// The system calls that a watched command is stopped at.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CALL_OPEN,     // its flags follow the path
    CALL_OPEN_HOW, // they are the first member of a struct that follows it
    CALL_EXEC,
    CALL_WRITE,
    CALL_RETOUCH, // changes a mode or a time
    CALL_REMOVE,
    CALL_MAKE, // a folder
    CALL_ENTER,
    CALL_MOVE, // or links: the new path follows the old, each with its folder if it has one
    CALL_CONNECT,
    CALL_SENSITIVE,
    CALL_UNSEEN,
    CALL_LOOK,
} CallKind;

typedef struct {
    long number;
    CallKind kind;
    bool has_folder; // its first argument is the folder that the path starts from
} WatchedCall;

// The call that the filter's data stands for.
const WatchedCall *watch_calls_find(unsigned data);

// Has this process and its descendants stop at those calls, for their tracer.
bool watch_calls_install(bool with_looks, bool with_guard);
