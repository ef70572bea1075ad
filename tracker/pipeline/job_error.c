#include "tracker/pipeline/job_error.h"

#include "tracker/report/text/markdown_text.h"

#define REASON_BYTES 2000

char *job_error_markdown(const JobError *job_error) {
    g_autofree char *reason = markdown_prose(job_error->reason, REASON_BYTES);
    return g_strdup_printf("### " JOB_ERROR_TITLE "\n\n- Error: %s\n", reason);
}

char *job_error_junit(const JobError *job_error) {
    g_autofree char *reason = text_one_line(job_error->reason, REASON_BYTES);
    return g_markup_printf_escaped(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites>\n"
        "  <testsuite name=\"paceline\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n"
        "    <testcase classname=\"paceline\" name=\"ci\">\n"
        "      <error message=\"%s\">%s</error>\n"
        "    </testcase>\n"
        "  </testsuite>\n"
        "</testsuites>\n",
        reason, reason);
}
