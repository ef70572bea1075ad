#include "tracker/superbench/output/escaping.h"

#include <stdbool.h>
#include <string.h>

static char visible(char character) {
    return (char)(g_ascii_iscntrl(character) ? ' ' : character);
}

void escaping_append_html(GString *out, const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '&' || *at == '<' || *at == '>') {
            g_string_append(out, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;");
        } else {
            g_string_append_c(out, visible(*at));
        }
    }
}

// What a whole text has, that makes single characters of it matter.
typedef struct {
    const char *text;
    bool stars; // each of these five: a pair that encloses something
    bool underscores;
    bool tildes;
    bool dollars;
    bool link;
    bool address; // an @, which makes a link of anything in angle brackets
} Hazards;

// Whether one run of `mark` can open emphasis and a later one close it, by CommonMark's rules on
// flanking. A byte beyond ASCII may be of a letter or of punctuation, and counts as both.
static bool has_emphasis(const char *text, char mark) {
    bool opened = false;
    for (const char *at = strchr(text, mark); at != NULL; at = strchr(at, mark)) {
        char before = (char)(at > text ? at[-1] : ' ');
        at += strspn(at, (char[]){mark, '\0'});
        bool word_before = g_ascii_isalnum(before);
        bool word_after = g_ascii_isalnum(*at);
        if (opened && !(word_after && (mark == '_' || g_ascii_ispunct(before)))) {
            return true;
        }
        opened |= !(word_before && (mark == '_' || g_ascii_ispunct(*at)));
    }
    return false;
}

static bool has_two(const char *text, char mark) {
    return strchr(text, mark) != strrchr(text, mark);
}

static bool needs_backslash(const Hazards *hazards, const char *at) {
    switch (*at) {
    case '|':
    case '`':
        return true;
    case '\\':
        return at[1] == '\0' || g_ascii_ispunct(at[1]);
    case '#':
        return at[1 + strspn(at + 1, " ")] == '\0';
    case '*':
        return hazards->stars;
    case '_':
        return hazards->underscores &&
               !(at > hazards->text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]));
    case '~':
        return hazards->tildes;
    case '$':
        return hazards->dollars;
    case '[':
        return hazards->link;
    default:
        return false;
    }
}

// For the characters that not every renderer lets a backslash escape.
static const char *entity_for(const Hazards *hazards, const char *at) {
    if (*at == '<' && at[1] != '\0' &&
        (hazards->address || g_ascii_isalpha(at[1]) || strchr("/!?", at[1]) != NULL)) {
        return "&lt;";
    }
    if (*at == '&') {
        const char *end = at + 1 + (at[1] == '#');
        while (g_ascii_isalnum(*end)) {
            end++;
        }
        return *end == ';' ? "&amp;" : NULL;
    }
    if (*at == ':' && at[1] == '/' && at[2] == '/') {
        return "&#58;";
    }
    return *at == '.' && at - hazards->text >= 3 && strncmp(at - 3, "www", 3) == 0 ? "&#46;" : NULL;
}

void escaping_append_markdown(GString *out, const char *text) {
    Hazards hazards = {.text = text,
                       .stars = has_emphasis(text, '*'),
                       .underscores = has_emphasis(text, '_'),
                       .tildes = has_two(text, '~'),
                       .dollars = has_two(text, '$'),
                       .link = strstr(text, "](") != NULL,
                       .address = strchr(text, '@') != NULL};
    for (const char *at = text; *at != '\0'; at++) {
        const char *entity = entity_for(&hazards, at);
        if (entity != NULL) {
            g_string_append(out, entity);
        } else {
            g_string_append(out, needs_backslash(&hazards, at) ? "\\" : "");
            g_string_append_c(out, visible(*at));
        }
    }
}
