// Which variables reach a build, and which of them tell one build from another.
#pragma once

#include "variants/builds/build.h"

// What `setup` starts with: paceline's own variables, the recipe's, and its `env`.
GStrv build_environment_before_setup(const BuildRecipe *recipe, const char *directory);
// Expands the recipe's `env` again, since it may refer to what `setup` set, like $MKLROOT.
GStrv build_environment_after_setup(const BuildRecipe *recipe, const char *directory, GStrv before,
                                    GStrv after);
// For the build command: without the variables that are no part of the key, so that a build
// cannot depend on them unseen, and with the settings by which ccache hits across checkouts.
GStrv build_environment_for_command(const BuildRecipe *recipe, GStrv after, const char *checkout);

// Lines for a key: the variables that matter to the recipe, as far as is known before `setup`.
char *build_environment_key(const BuildRecipe *recipe);
// More lines: what `setup` changed.
char *build_environment_changes(const BuildRecipe *recipe, GStrv before, GStrv after);
// Lines for a key: those of `variables` that `command` mentions.
char *build_environment_mentioned(const char *command, const char *const *variables);

// See Build.flags.
char *build_environment_flags(const BuildRecipe *recipe);

// Lines for a key: those of `env` whose names stand in one of the `scripts`, a set of absolute
// paths. Nothing shows which variables a program looks at, so any that it may have counts.
char *build_environment_named_in(GStrv env, GHashTable *scripts, const char *checkout);

// Whether a variable differs from job to job, and says nothing about the work.
bool build_environment_is_volatile(const char *name);
