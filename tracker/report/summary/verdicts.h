// A Summary for the terminal and as JSON, and the wording that every renderer shares.
#pragma once

#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"
#include "tracker/rules/verdict/summary.h"

// "1a2b3c4d Subject", or "working tree on 1a2b3c4d" if dirty. A label is kept whole.
char *verdicts_describe_commit(const Commit *commit, bool dirty);
// "+1.2% to +3.4%", or "".
char *verdicts_describe_interval(const VerdictRow *row);
// The sentences that go with a row: its excuse, what an inconclusive one lacked, its notes.
GPtrArray *verdicts_remarks(const VerdictRow *row);

// A line for each; `base` may be NULL.
void verdicts_render_commits(const Commit *base, const Commit *head, bool head_dirty,
                             const Terminal *terminal, GString *out);
// "+1.2% (+0.4% to +2.0%) over 30 series; above zero is worse". NULL for fewer than two.
char *verdicts_describe_overall(const Summary *summary);

// What the unchanged rows could have missed, or NULL.
char *verdicts_describe_unseen(const Summary *summary);

// Everything but the warnings, which belong on stderr. Unless `all`, rows are folded.
void verdicts_render(const Summary *summary, bool all, const Terminal *terminal, GString *out);

json_object *verdicts_row_to_json(const VerdictRow *row);
json_object *verdicts_to_json(const Summary *summary);
