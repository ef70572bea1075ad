// Numbers as people read them. A number that is not finite comes out as "".
#pragma once

// Three significant digits, with seconds and bytes scaled: "12.3 ms", "1.50 GiB", "4400 ops/s".
char *units_format(double value, const char *unit);
// A signed fraction: "+12.3%", "-0.42%".
char *units_format_change(double fraction);
// "+1.2% to +3.4%", or "" unless both are finite.
char *units_format_interval(double low, double high);
// A fraction without the plus sign, and without zeros after the point: "5%".
char *units_format_percent(double fraction);
// A rough length of time: "8.0 s", "2 min 10 s", "3 h 5 min".
char *units_format_duration(double seconds);
