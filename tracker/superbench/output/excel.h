// SuperBench's Excel workbooks. They need libxlsxwriter, which a build may lack.
#pragma once

#include "tracker/superbench/analysis/statistics.h"
#include "tracker/superbench/output/diagnosis_table.h"

#define EXCEL_ERROR (g_quark_from_static_string("paceline-excel-error"))

// False, saying what to do, in a build without the library. So are the next two.
bool excel_is_available(GError **error);

// Text is always stored as text, never as a formula. Errors do not name the file.
bool excel_write_diagnosis(const DiagnosisTable *table, const char *path, GError **error);
bool excel_write_statistics(const FleetStatistics *statistics, int decimals, const char *path,
                            GError **error);
