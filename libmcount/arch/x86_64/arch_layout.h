/* The part of layout.h that depends on the CPU. */
#pragma once

/* x86-64 needs no array of the sites' frames. */
#define ARCH_SITE_FRAMES_SIZE 0

/* Unwinders look up the byte before a return address, so a stub is entered at its second byte. */
#define STUB_ENTRY 1
#define STUB_AFTER_CALL 6
