// Turns libyaml's complaint into a message with a line and a likely remedy.
#pragma once

#include "base/text/yaml_tree.h"

#include <yaml.h>

// `text` is what `parser` has failed to read. Sets a YAML_TREE_ERROR and returns false.
bool yaml_syntax_fail(const yaml_parser_t *parser, const char *file, const char *text,
                      size_t length, GError **error);
