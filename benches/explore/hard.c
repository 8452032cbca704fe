/* Conditions that random inputs almost never meet. witness.toml has an input for each. */

#include <stdint.h>

int linear(int32_t x) { return x * 3 + 7 == 1234567 ? 1 : 0; }
int magic(uint32_t word) { return word == 0x464c457f ? 1 : 0; }
int wide(uint64_t x) { return x - 5 == 0x0123456789abcdefull ? 1 : 0; }
int masked(uint32_t x) { return (x ^ 0xdeadbeef) == 0x12345678 ? 1 : 0; }
int wrapping(uint32_t x) { return x * 2654435761u == 0xcafebabe ? 1 : 0; }
int square(int32_t x) { return x > 0 && x < 40000 && x * x == 152399025 ? 1 : 0; }
int quotient(uint32_t x) { return x / 1000 == 4242 && x % 1000 == 777 ? 1 : 0; }
int fields(uint32_t x) { return x >> 24 == 0x89 && (x >> 16 & 255) == 'P' && (x & 0xffff) == 0x4e47 ? 1 : 0; }
int window(int32_t x) { return x > 1000000 && x < 1000003 ? 1 : 0; }
int equal(int32_t a, int32_t b, int32_t c) { return a == b && b == c && c > 5000000 ? 1 : 0; }
int sums(int32_t a, int32_t b) { return a + b == 100000 && a - b == 31338 ? 1 : 0; }
int keys(int32_t a, int32_t b, int32_t c) { return (a == 48879 || b == 51966) && c == a + b + 12345 ? 1 : 0; }
int fahrenheit(double celsius) { return celsius * 1.8 + 32 > 451 && celsius * 1.8 + 32 < 451.01 ? 1 : 0; }
int exact(float x) { return x * 4 == 12345.5f ? 1 : 0; }

int status(int32_t code) {
    switch (code) {
    case 200000: return 1;
    case 404404: case 500500: return 2;
    case -77777: return 3;
    default: return 0;
    }
}
