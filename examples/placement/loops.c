// Three short loops whose speed depends on where they lie. `loops NAME ROUNDS` runs one.
// BEFORE is so many bytes of code that nothing calls, and INSIDE so many bytes of no-ops that run
// once in each call.
#include <stdlib.h>
#include <string.h>

#ifndef BEFORE
#define BEFORE 0
#define INSIDE 0
#endif
#define QUOTED(number) #number
#define PADDING(bytes) ".rept " QUOTED(bytes) " / 4; nop; nop; nop; nop; .endr"

enum {
    LENGTH = 2048
};

__asm__(".text; " PADDING(BEFORE));

static unsigned char bytes[LENGTH];
static float values[LENGTH];
static unsigned counts[256];
static volatile unsigned sink;

__attribute__((noinline)) static void scale(void) {
    __asm__ volatile(PADDING(INSIDE));
    for (volatile int length = LENGTH, once = 1; once; once = 0) {
        for (int i = 0, end = length; i < end; i++) {
            values[i] = 0.5F * values[i] + 1;
        }
    }
}

__attribute__((noinline)) static void tally(void) {
    __asm__ volatile(PADDING(INSIDE));
    for (int i = 0; i < LENGTH; i++) {
        counts[bytes[i]]++;
    }
    sink = counts[1];
}

__attribute__((noinline)) static void words(void) {
    __asm__ volatile(PADDING(INSIDE));
    unsigned found = 0;
    for (int i = 1; i < LENGTH; i++) {
        if (bytes[i] < 32 && bytes[i - 1] >= 32) {
            sink = ++found;
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    for (int i = 0; i < LENGTH; i++) {
        bytes[i] = (unsigned char)(i * 37);
    }
    void (*loop)(void) = strcmp(argv[1], "scale") == 0   ? scale
                         : strcmp(argv[1], "tally") == 0 ? tally
                                                         : words;
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--) {
        loop();
    }
    return 0;
}
