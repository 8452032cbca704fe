/* witness supplies this header where the C library for WASI has none. */
#ifndef _SETJMP_H
#define _SETJMP_H

/* cmocka 1.1 asks for this header before its own, and defines uintptr_t wrongly unless it finds this mark. */
#include <stdint.h>
#define _UINTPTR_T_DEFINED

#ifdef __cplusplus
extern "C" {
#endif

typedef struct { void *__words[4]; } jmp_buf[1], sigjmp_buf[1];

int setjmp(jmp_buf) __attribute__((__returns_twice__));
void longjmp(jmp_buf, int) __attribute__((__noreturn__));

/* WASI has no signals, and so no mask to save. */
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(buffer, save_mask) setjmp(buffer)
#define siglongjmp longjmp

#ifdef __cplusplus
}
#endif
#endif
