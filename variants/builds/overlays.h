// What is laid over the checkout of a commit: sources, then datasets, then patches.
//
// Each takes the place of what the commit has there, and so does its id in the cache's keys.
#pragma once

#include "variants/plan/plan.h"

typedef enum {
    OVERLAY_SOURCE = 1,  // is copied
    OVERLAY_DATASET = 2, // is linked
    OVERLAY_PATCH = 4,
    OVERLAY_WITH_PLACE = OVERLAY_SOURCE | OVERLAY_DATASET,
} OverlayKind;

typedef struct {
    OverlayKind kind;
    char *path;   // its place, from the top of a checkout; for a patch, its name in the config
    char *origin; // an absolute path, or a URL
    char *id;     // changes when its content does; NULL for a dataset, which is used as it is
    // The rest is of a source, and NULL where it has none.
    char *rev;
    char *commit; // that `rev` names, in the repository `origin`
    char *inner;  // its path in that commit; "" for all of it
    char *build;
    bool is_remote;
    char *staleness; // why `rev` stands for what it did at an earlier fetch
} Overlay;

// An empty array that owns its Overlays.
GPtrArray *overlays_new(void);
Overlay *overlays_add(GPtrArray *overlays, OverlayKind kind, const char *path, const char *origin);

// Those of a case, in the order of laying. This may fetch. `top` is the project's.
GPtrArray *overlays_of_case(const Case *item, const Config *config, const char *top,
                            GError **error);
// Only its patches.
bool overlays_add_patches(GPtrArray *overlays, const Case *item, const Config *config,
                          GError **error);

// The last of these kinds whose place is `path`, from the top, or holds it; else NULL.
const Overlay *overlays_covering(const GPtrArray *overlays, unsigned kinds, const char *path);
// Whether `root` has them all as it is.
bool overlays_are_in(const GPtrArray *overlays, const char *root);
// A line with the place and the id of each of these kinds.
char *overlays_key(const GPtrArray *overlays, unsigned kinds, bool with_own_builds);
// The submodules that a checkout need not have: `skipped`, which may be NULL, and those that are
// covered. Only the array is the caller's.
const char **overlays_skipped_submodules(const GPtrArray *overlays, const char *const *skipped);
// A line for each source: "bench at v1.2 (COMMIT)" or "drivers as of today (DIGEST)".
char *overlays_describe_sources(const GPtrArray *overlays);
