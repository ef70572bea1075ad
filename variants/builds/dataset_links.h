// The links by which a checkout has its datasets.
//
// They lead to the user's own files. A watched command is stopped before it changes those, and is
// run again once the link leads to a copy, which lasts as long as this process holds the checkout.
#pragma once

#include "runners/trace.h"
#include "variants/builds/build_tree.h"

// Makes the link of a dataset, if it is missing; and those of all the datasets among the overlays.
bool dataset_link(const BuildTree *tree, const GPtrArray *overlays, const Overlay *dataset,
                  GError **error);
bool dataset_links_make(const BuildTree *tree, const GPtrArray *overlays, GError **error);

// trace_run for a command in the tree. If the trace `was_stopped`, the copy has been made.
Trace *dataset_links_watch(BuildTree *tree, const GPtrArray *overlays, Launcher *launcher,
                           const LaunchSpec *spec, TraceRequest request, LaunchResult *result,
                           GError **error);

void dataset_links_remove_copies(const BuildTree *tree);
