// The findings of `paceline doctor`.
#pragma once

#include "tracker/measure/doctor.h"
#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"

void doctor_report_render(const DoctorReport *doctor_report, const char *machine,
                          const Terminal *terminal, GString *out);
json_object *doctor_report_to_json(const DoctorReport *doctor_report, const char *machine);
