// SuperBench's Markdown and HTML files, which are the same tables in two spellings.
#pragma once

#include "tracker/formats/superbench/python_number.h"
#include "tracker/superbench/analysis/statistics.h"
#include "tracker/superbench/output/diagnosis_table.h"

#include <stdio.h>

typedef struct Markup Markup;

extern const Markup markup_markdown;
extern const Markup markup_html;

// The caller checks the stream.
void markup_write_diagnosis(const Markup *markup, const DiagnosisTable *table, FILE *stream);
void markup_write_statistics(const Markup *markup, const FleetStatistics *statistics, int decimals,
                             FILE *stream);

// The value of a row as these files show it. It may be in `text`.
const char *markup_statistic_text(const StatisticRow *row, int decimals,
                                  char text[PYTHON_NUMBER_SIZE]);
