// $NAME and ${NAME} inside text.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The length of the name that a shell would read at the start of `text`; 0 if there is none.
size_t variable_name_length(const char *text);
// If `text` starts with $NAME or ${NAME}, returns the name and sets `*end` past it; else NULL.
char *variable_reference(const char *text, const char **end);
// Whether `text`, which may be NULL, has $NAME, ${NAME...} or make's $(NAME).
bool variable_is_mentioned(const char *text, const char *name);

// `words` as a command line that a shell reads back as those words, quoted only where needed.
// References to the names in `live` still expand, and all of them do if `live` is NULL.
char *variable_quote_words(const char *const *words, const char *const *live);
