// Every stand-in appends what it hears to the file that STAND_IN_LOG names, unless that is empty.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void say(const char* format, ...) {
    if (!getenv("STAND_IN_LOG")[0]) return;
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
    int log = open(getenv("STAND_IN_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (write(log, line, length) != length) abort();
    close(log);
}

// Where the real tool would abort, or silently record the wrong thing.
static void fail(const char* why) {
    fprintf(stderr, "stand-in: %s\n", why);
    abort();
}
