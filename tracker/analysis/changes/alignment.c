#include "tracker/analysis/changes/alignment.h"

#include "tracker/analysis/changes/series_changes.h"

// A step has one vote, shared among the commits where it may lie. Another step follows a commit
// that has this many more votes than its own, and this many times those of the average commit.
static const double LEAST_LEAD = 0.4;
static const double LEAST_PROMINENCE = 5;
// With this many from other steps it is no longer blurred.
static const double SETTLING_VOTES = 0.99;

typedef struct {
    double *votes; // by place
    double least_lead;
} Poll;

static double share_of_vote(const SeriesChange *step) {
    bool has_vote = step->kind == MOVE_STEP && !step->owner->series->incidental;
    return has_vote ? 1.0 / (step->latest - step->earliest) : 0;
}

static Poll take_poll(SeriesChanges *const *series, guint count) {
    int64_t first = G_MAXINT64;
    int64_t last = 0;
    for (guint i = 0; i < count; i++) {
        first = MIN(first, changes_place(series[i], 0));
        last = MAX(last, changes_place(series[i], changes_length(series[i]) - 1));
    }
    Poll poll = {.votes = g_new0(double, last + 1)};
    double total = 0;
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < series[i]->changes->len; j++) {
            const SeriesChange *step = series_changes_at(series[i], j);
            poll.votes[changes_place(series[i], step->first)] += share_of_vote(step);
            total += share_of_vote(step);
        }
    }
    poll.least_lead = MAX(LEAST_LEAD, LEAST_PROMINENCE * total / (double)(last - first + 1) - 1);
    return poll;
}

static double support(const Poll *poll, const SeriesChange *step, guint point) {
    const HistoryPoint *at = history_point(step->owner->series, point);
    if (at->accepted || at->marks & (MARK_COMPILER | MARK_FLAGS)) {
        return G_MAXDOUBLE;
    }
    double votes = poll->votes[changes_place(step->owner, point)];
    return point == step->first ? votes - share_of_vote(step) + poll->least_lead : votes;
}

static void move_step(SeriesChanges *owner, SeriesChange *step, guint first) {
    guint before = first - 1;
    while (!changes_comparable(owner, before, first)) {
        before--;
    }
    for (guint i = 0; i < owner->pieces->len; i++) {
        Segment *piece = &g_array_index(owner->pieces, Segment, i);
        piece->last = piece->last == step->before ? before : piece->last;
        piece->first = piece->first == step->first ? first : piece->first;
    }
    step->before = before;
    step->first = step->last = first;
}

static void align_step(const Poll *poll, SeriesChanges *owner, guint position) {
    SeriesChange *step = series_changes_at(owner, position);
    guint after = MAX(step->earliest, position > 0 ? step[-1].last : 0);
    guint until =
        MIN(step->latest, position + 1 < owner->changes->len ? step[1].before : G_MAXUINT);
    guint best = step->first;
    for (guint point = after + 1; point <= until; point++) {
        if (changes_comparable(owner, point, step->first) &&
            support(poll, step, point) > support(poll, step, best)) {
            best = point;
        }
    }
    double others = support(poll, step, best) - (best == step->first ? poll->least_lead : 0);
    move_step(owner, step, best);
    if (others >= MAX(SETTLING_VOTES, poll->least_lead)) {
        step->earliest = step->before;
        step->latest = step->first;
    }
}

void changes_align(SeriesChanges *const *series, guint count) {
    Poll poll = take_poll(series, count);
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < series[i]->changes->len; j++) {
            const SeriesChange *step = series_changes_at(series[i], j);
            bool blurred = step->earliest < step->before || step->latest > step->first;
            if (step->kind == MOVE_STEP && blurred) {
                align_step(&poll, series[i], j);
            }
        }
    }
    g_free(poll.votes);
}
