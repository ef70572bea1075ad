#include "base/exit_code.h"

ExitCode exit_code_worst(ExitCode left, ExitCode right) {
    static const int precedence[] = {[EXIT_PASS] = 0,
                                     [EXIT_NOT_MEASURED] = 1,
                                     [EXIT_REGRESSION] = 2,
                                     [EXIT_WRONG_RESULT] = 3,
                                     [EXIT_BAD_INPUT] = 4};
    return precedence[left] >= precedence[right] ? left : right;
}
