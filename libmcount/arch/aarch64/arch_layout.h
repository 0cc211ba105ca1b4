/* The part of layout.h that depends on the CPU. */
#pragma once

/* Unwinders look up the byte before a return address, so a stub is entered at its second word. */
#define STUB_ENTRY 4
#define STUB_AFTER_CALL 16
/* A stub's first word is this undefined instruction, which the stubs' unwind rules look for. */
#define STUB_MARK 0xf7a5

/* Offsets in struct hook_registers, and its size. */
#define SAVED_HOOK 232
#define SAVED_FP 240
#define SAVED_LINK 248
#define SAVED_SIZE 256

/*
 * A site's frame is the number of bytes between its function's frame record and the stack pointer
 * at entry, with a bit for the key that has signed the return address.
 */
#define FRAME_KEY_A_BIT 0
#define FRAME_KEY_B_BIT 1
#define FRAME_SIZE_MASK 0xfffffff8
/* The sites' frames are an array that follows the buckets. */
#define ARCH_SITE_FRAMES_SIZE (4 * LOCAL_SITES)

/* Stubs are used only where a signature leaves these bits of an address alone. */
#define ADDRESS_BITS 48

/* Bits of arch_vector_features. */
#define HAS_SVE_BIT 0
#define HAS_SME_BIT 1
