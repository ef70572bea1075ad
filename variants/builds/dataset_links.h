// The links by which a checkout has its datasets.
//
// They lead to the user's own files. A watched command is stopped before it changes those, or goes
// from there to the user's folder above, and is run again with a copy in the place of the link.
// That lasts as long as this process holds the checkout.
#pragma once

#include "runners/trace.h"
#include "variants/builds/build_tree.h"

// Puts a dataset in its place in a fresh checkout; and those among the overlays that are missing.
bool dataset_link(const BuildTree *tree, const GPtrArray *overlays, const Overlay *dataset,
                  GError **error);
bool dataset_links_make(const BuildTree *tree, const GPtrArray *overlays, GError **error);

// Whether those can join the datasets that it has, without taking the place of any part of one.
bool dataset_links_fit(const BuildTree *tree, const GPtrArray *overlays);

// trace_run for a command in the tree. If the trace `was_stopped`, the copy has been made.
Trace *dataset_links_watch(BuildTree *tree, const GPtrArray *overlays, Launcher *launcher,
                           const LaunchSpec *spec, TraceRequest request, LaunchResult *result,
                           GError **error);

void dataset_links_remove_copies(const BuildTree *tree);
