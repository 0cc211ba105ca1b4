/*
 * The loader identifies its caller by the return address, for RUNPATH, $ORIGIN and RTLD_NEXT, but a
 * traced call returns to a stub. So the loader is given a proxy return address: that of a bare
 * return instruction in the caller's file. From there the call returns to after_proxy_return, and
 * from there to the stub.
 */
#pragma once

/* loader.S defines this if the CPU allows a proxy return. */
extern char after_proxy_return[] __attribute__((weak, visibility("hidden")));
