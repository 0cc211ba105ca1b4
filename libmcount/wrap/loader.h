/*
 * The loader identifies its caller by the return address, for RUNPATH, $ORIGIN and RTLD_NEXT, and
 * a traced call returns to a stub. So the call is disguised: it returns to a bare return
 * instruction in the caller's file, from there to disguised_return, and from there to the stub.
 */
#pragma once

/* In loader.S, where the CPU allows this. */
extern char disguised_return[] __attribute__((weak, visibility("hidden")));

/* Takes the disguise off the dlopen in progress, before any constructor can unwind through it. */
void loader_drop_disguise(void);
