// Keeps users' text as text in SuperBench's tables. Control characters become spaces.
#pragma once

#include <glib.h>

void escaping_append_html(GString *out, const char *text);

// Escapes only what CommonMark or GitHub would take for markup where it stands. Ordinary names
// and criteria, such as `gpu*_to_gpu*_bw` and `x<-0.05`, so keep the bytes that SuperBench writes.
void escaping_append_markdown(GString *out, const char *text);
