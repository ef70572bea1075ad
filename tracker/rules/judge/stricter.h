// A change cannot pass by loosening the config that judges it.
#pragma once

#include "tracker/rules/judge/judge.h"

// judge_apply by today's judge. Where the `earlier` one, which may be NULL, would fail a series
// that today's lets through, its row counts.
void stricter_apply(const Judge *today, const Judge *earlier, const GPtrArray *evidence,
                    bool partial, Summary *summary);
