#include "tracker/analysis/changes/selection.h"

#include <math.h>

static bool is_chosen(const ChangeSelection *selection, const SeriesChanges *owner) {
    return owner->series ? series_filter_selects(&selection->filter, owner->series->machine,
                                                 &owner->series->series)
                         : series_filter_matches(&selection->filter, owner->name);
}

static bool is_omitted(const ChangeSelection *selection, const SeriesChanges *owner) {
    return selection->omit_incidental && owner->series && owner->series->incidental;
}

static bool keeps_change(const SeriesChange *change, void *data) {
    ChangeSelection *selection = data;
    if (fabs(change->change.change) < selection->least_size ||
        changes_length(change->owner) - change->last > (guint)selection->limit ||
        !is_chosen(selection, change->owner)) {
        return false;
    }
    selection->omitted_count += is_omitted(selection, change->owner);
    return !is_omitted(selection, change->owner);
}

void change_selection_apply(ChangeSelection *selection, Changes *changes) {
    for (guint i = 0; i < changes->series->len; i++) {
        const SeriesChanges *owner = changes->series->pdata[i];
        bool counts = is_chosen(selection, owner) && !is_omitted(selection, owner);
        selection->series_count += counts;
        selection->short_count += counts && owner->point_count < FEWEST_TELLING_POINTS;
    }
    changes_filter_groups(changes, keeps_change, selection);
}
