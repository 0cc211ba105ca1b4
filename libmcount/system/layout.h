/* Sizes and offsets that both C and assembly use. The C side asserts that they are right. */
#pragma once

#include "arch_layout.h"

/*
 * One zero-filled area holds the return stubs, then the sites, then the hash buckets. A stub and a
 * site have the same size, so a site lies at a fixed distance from its stub.
 */
#ifndef LOCAL_SITE_BITS
#define LOCAL_SITE_BITS 20
#endif
#define LOCAL_SITES (1 << LOCAL_SITE_BITS)
#define SITE_SIZE 32
#define STUBS_SIZE (LOCAL_SITES * SITE_SIZE)
#define BUCKET_BITS 18
#define BUCKETS_SIZE (4 << BUCKET_BITS)
#define SITE_HASH_FACTOR 0x61c88647
#define HOOK_SPACING_BITS 4
#define FUNCTION_SPREAD_MASK 0x70

#define SITE_HOOK 0
#define SITE_CALLER 8
#define SITE_VALUE 16
#define SITE_TAG 24
#define SITE_NEXT 28

/* Set in a site's tag if the site has an action, which the assembly leaves to C. */
#define TAG_HAS_ACTION 0x80000000
#define TAG_IGNORED 0xffffffff
/* A step sets that bit and one more; see step.h. */
#define TAG_UNTIMED_BIT 28
#define TAG_UNTIMED (TAG_HAS_ACTION | 1 << TAG_UNTIMED_BIT)
/* A counted site has the offset of its count in place of its own tag. */
#define TAG_COUNTED_BIT 27
#define TAG_COUNTED (TAG_HAS_ACTION | 1 << TAG_COUNTED_BIT)
#define TAG_COUNT_OFFSET 0x1fff0

#define COUNT_SIZE 16
#define COUNT_OPEN 8

#define STEP_GROUPS (LOCAL_SITES / 4)
#define STEP_GROUP_SIZE 24
#define STEP_MEMBER_SIZE 12
#define STEP_BUCKET_BITS 14
#define STEP_BUCKETS_SIZE (4 << STEP_BUCKET_BITS)

/* A thunk's description lies at a fixed distance from its code. */
#define THUNK_SIZE 32
#define THUNKS_SIZE (THUNK_SIZE * LOCAL_SITES / 4)

/* See table.h. */
#define ARENA_SIZE (11 << 17)

/*
 * So much stack is cleared after a slow path, since a leak checker would take the registers that
 * were saved there for live pointers.
 */
#define SCRUBBED_STACK 1024

#define SHARED_TOGGLES 48

#define THREAD_CURSOR 0
#define THREAD_FAST_PATH_ID 8
#define THREAD_COUNTS 16

/*
 * A cursor holds the number of free slots in its high bits, and the next slot's address in its low
 * bits. Adding CURSOR_STEP takes one slot, and gives a negative sum if there was none.
 */
#define CURSOR_COUNT_SHIFT 48
#define CURSOR_STEP 0xffff000000000010

#define EVENT_TIME 0
#define EVENT_TAG 8
#define EVENT_POSITION 12
#define POSITION_SHIFT 3
