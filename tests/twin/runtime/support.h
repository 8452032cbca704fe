// What generated C and C++ may use. It logs nothing, and its own coverage is not checked.
#pragma once
#include <assert.h>
#include <stdbool.h>

#define ON 1
#define OFF 0
#define LEVEL 2
#define LOW 2
#define HIGH 5
#define CODE_0 0
#define CODE_1 1
#define CODE_2 2
#define CODE_3 3
#define CODE_4 4
#define CODE_5 5
#define CODE_6 6
#define CODE_7 7
#define unlikely(test) __builtin_expect(!!(test), 0)

enum answer { No, Yes };
enum level { Level0, Level1, Level2, Level3, Level4, Level5, Level6, Level7 };
static const bool enabled = true;
static const int disabled = 0;
static const bool flags[8] = {true, false, false, true, true, false, true, false};

static inline bool odd(int v) { return v & 1; }
static inline int twice(int v) { return 2 * v; }
static inline int weigh(bool heavy) { return 3 * heavy; }

#ifdef __cplusplus
static const int steps[3] = {0, 1, 2};

struct Token {
    volatile int value;
    Token(int v = 0) : value(v) {}
    ~Token() { value = 0; }
    bool above(int limit) const { return value > limit; }
};

struct Near {
    static int read(int v) { return v / 2; }
};

struct Far {
    static int read(int v) { return v + 3; }
};
#endif
