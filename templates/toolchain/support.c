/* What witness links in where the installed toolchain lacks it. The linker drops all that a program does not use. */
#include <stdio.h>

#define WEAK __attribute__((weak))

__attribute__((unused, noreturn, always_inline)) static void stop(const char *why) {
    fflush(stdout);
    fprintf(stderr, "\nwitness: %s\n", why);
    __builtin_trap();
}

#ifdef JUMPS_SUPPLIED
/* clang turns setjmp and longjmp into calls of these. The layout is that of WebAssembly's tool conventions. */
struct jump {
    void *invocation;
    unsigned label;
    struct {
        void *buffer;
        int value;
    } thrown;
};

#if __clang_major__ >= 22
/* Earlier compilers define the tag that a jump throws by themselves. */
__asm__(".weak __c_longjmp\n.tagtype __c_longjmp i32\n__c_longjmp:");
#endif

WEAK void __wasm_setjmp(struct jump *jump, unsigned label, void *invocation) {
    jump->invocation = invocation;
    jump->label = label;
}

WEAK unsigned __wasm_setjmp_test(struct jump *jump, void *invocation) {
    return jump->invocation == invocation ? jump->label : 0;
}

WEAK void __wasm_longjmp(struct jump *jump, int value) {
    jump->thrown.buffer = jump;
    jump->thrown.value = value ? value : 1;
    __builtin_wasm_throw(1, &jump->thrown);
}
#endif

#ifdef JUMPS_TRAP
WEAK int setjmp(void *buffer) { return 0; }

WEAK void longjmp(void *buffer, int value) {
    stop("the test called longjmp, which needs clang 20 or later. Install that, or name a wasi-sdk in WASI_SDK_PATH.");
}
#endif

#ifdef THROWS_TRAP
#define THROWN "the test threw an exception, and this libc++ for WASI has none. Use a wasi-sdk that has them, or Emscripten."

WEAK void *__cxa_allocate_exception(unsigned long size) { stop(THROWN); }
WEAK void __cxa_free_exception(void *exception) {}
WEAK void *__cxa_init_primary_exception(void *exception, void *type, void *destructor) { stop(THROWN); }
WEAK void __cxa_throw(void *exception, void *type, void *destructor) { stop(THROWN); }
WEAK void __cxa_rethrow(void) { stop(THROWN); }
WEAK void *__cxa_begin_catch(void *exception) { stop(THROWN); }
WEAK void __cxa_end_catch(void) {}
#endif
