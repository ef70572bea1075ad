// The summaries that VTune and amplxe print, found amid other text.
//
// Old ones start with their "Collection and Platform Info" and have no units. New ones are an
// indented tree that ends with it, and may begin on the line of a progress message.
#pragma once

#include "tracker/formats/import/text_document.h"

typedef struct {
    guint first; // of the document's lines; `end` is one past its last
    guint end;
    char *command; // NULL if the summary lacks it, as is the host
    char *host;
    bool has_platform; // it has its "Collection and Platform Info"
    bool is_cut;       // the file ends inside its last figure
    GArray *figures;   // private
} VtuneSummary;

bool vtune_text_detect(const char *head);

// The summaries in the lines from `first` to before `end`, as an array of VtuneSummary.
GArray *vtune_text_find(const TextDocument *document, guint first, guint end);
// `label` gives the benchmark and the variant. Nothing gates.
bool vtune_text_collect(const VtuneSummary *summary, Label label, const TextDocument *document,
                        GError **error);
