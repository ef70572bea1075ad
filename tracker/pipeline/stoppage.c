#include "tracker/pipeline/stoppage.h"

#include "tracker/report/text/markdown_text.h"

#define REASON_BYTES 2000

char *stoppage_markdown(const Stoppage *stoppage) {
    g_autofree char *reason = markdown_prose(stoppage->reason, REASON_BYTES);
    return g_strdup_printf("### " STOPPAGE_TITLE "\n\n- Error: %s\n", reason);
}

char *stoppage_junit(const Stoppage *stoppage) {
    g_autofree char *reason = text_one_line(stoppage->reason, REASON_BYTES);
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
