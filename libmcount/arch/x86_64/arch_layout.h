/* The part of layout.h that depends on the CPU. */
#pragma once

/* x86-64 needs no array of the sites' frames. */
#define ARCH_SITE_FRAMES_SIZE 0

/* Unwinders look up the byte before a return address, so a stub is entered at its second byte. */
#define STUB_ENTRY 1
/* The part of a stub that calls its function; see arch_write_stub. */
#define STUB_CALLER 12
/* A bit for each instruction of a stub that finds a return address on the stack. */
#define STUB_PUSHED_AT ((1 << STUB_CALLER) | (1 << 31))
