// SuperBench's JSON files, spelled as Python spells them. The caller checks the stream.
#pragma once

#include "tracker/superbench/analysis/baselines.h"
#include "tracker/superbench/output/diagnosis_table.h"

#include <stdio.h>

// The table must be one with 0 decimals, as JSON is not rounded.
void json_files_write_lines(const DiagnosisTable *table, FILE *stream);
void json_files_write_array(const DiagnosisTable *table, FILE *stream);

void json_files_write_baselines(const FleetBaselines *baselines, FILE *stream);
