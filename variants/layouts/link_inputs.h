// The words of a recorded link, with the files among them as the linker read them then.
#pragma once

#include "variants/layouts/replay.h"

typedef struct {
    char *word;
    char *path;      // if it is an object or an archive that the build made or had; else NULL
    GBytes *content; // likewise
} LinkWord;

typedef struct {
    GArray *words;    // without the output, and with what the link-time optimiser made in its place
    GHashTable *kept; // from the absolute path of a file to that of its copy
    const char *directory;        // a text of the record
    GPtrArray *optimiser_options; // borrowed from the call
} LinkInputs;

// `kept_folder` has the copies that the call names.
LinkInputs *link_inputs_new(Replay *replay, const LinkCall *link, const char *kept_folder);
void link_inputs_free(LinkInputs *inputs);

// A file as the linker read it, or else as it is now, or NULL.
GBytes *link_inputs_read(const LinkInputs *inputs, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkInputs, link_inputs_free)
