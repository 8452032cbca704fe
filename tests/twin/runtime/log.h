// The twin's log in C and C++: 32-bit words on standard output.
#include <stdbool.h>
#include <stdio.h>

static inline void log_word(unsigned word) { fwrite(&word, sizeof word, 1, stdout); }
static inline void log_copy(int copy) { log_word(copy); }
static inline void log_hit(unsigned event) { log_word(2 * event); }

static inline bool log_condition(unsigned event, bool value) {
    log_word(2 * event + value);
    return value;
}
