/*
 * What the runtime copies when a function is entered or returns. It knows nothing of types: the
 * recorder plans these steps, and makes sense of the bytes.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <ftr/protocol.h>

enum ftr_source {
	/* 0 to 31 are the general registers by their encoding, if the hooks save them. */
	FTR_SOURCE_VECTOR = 32, /* up to 63: the low eight bytes of a vector register */
	FTR_SOURCE_VECTOR_HIGH = 64, /* up to 95: its next eight */
	FTR_SOURCE_RETURN_SLOT = 96, /* its address */
	FTR_SOURCE_X87, /* st0, as 16 bytes; takes no steps */
	FTR_SOURCE_STASH, /* what the call's entry kept, or 0 if that has been displaced */
};

enum ftr_capture_flag {
	FTR_CAPTURE_TEXT = 1 << 0, /* reading may stop after a zero byte */
	FTR_CAPTURE_CODE = 1 << 1, /* the first eight bytes may be a function's address */
	FTR_CAPTURE_STASH = 1 << 2, /* they are kept for the call's return */
	FTR_CAPTURE_DATA = 1 << 3, /* they may be a global variable's address */
};

#define FTR_MAX_STEPS 6

/*
 * With no steps it gives the source's 8 bytes. Otherwise the first step adds its offset to the
 * source, and each later one loads the pointer there and adds its own. That gives a struct
 * ftr_memory and then size bytes. With FTR_CAPTURE_CODE an ftr_address follows either, and with
 * FTR_CAPTURE_DATA an ftr_file_page. Nothing is aligned.
 */
struct ftr_capture {
	uint8_t source;
	uint8_t steps;
	uint8_t flags;
	uint8_t unused[3];
	uint16_t size;
	int32_t offsets[FTR_MAX_STEPS];
};

struct ftr_memory {
	uint64_t pointer; /* to which the last step that was reached added its offset */
	uint16_t length; /* how many of the bytes were read */
	uint8_t steps; /* that were reached */
} __attribute__((packed));

/*
 * A module's index above the number of a page in it, or 0. Files are loaded at whole pages, so the
 * pointer supplies the rest, and the two fit in one slot of a stream.
 */
typedef uint32_t ftr_file_page;

#define FTR_FILE_PAGE_SIZE 4096
#define FTR_FILE_PAGE_BITS 18

static inline ftr_file_page ftr_file_page_make(uint32_t module, uint64_t offset)
{
	uint64_t page = offset / FTR_FILE_PAGE_SIZE;

	return module && !(page >> FTR_FILE_PAGE_BITS) ?
		       module << FTR_FILE_PAGE_BITS | (uint32_t)page :
		       0;
}

static inline ftr_address ftr_file_page_address(ftr_file_page page, uint64_t pointer)
{
	uint64_t start = (uint64_t)(page % (1U << FTR_FILE_PAGE_BITS)) * FTR_FILE_PAGE_SIZE;

	return ftr_address_make(page >> FTR_FILE_PAGE_BITS, start + pointer % FTR_FILE_PAGE_SIZE);
}

_Static_assert(FTR_MAX_MODULES <= 1U << (32 - FTR_FILE_PAGE_BITS), "a module's index must fit");

/* For one entry or one return. */
#define FTR_MAX_CAPTURED 32768

static inline size_t ftr_capture_size(const struct ftr_capture *capture)
{
	size_t value = capture->steps ? sizeof(struct ftr_memory) + capture->size :
		       capture->source == FTR_SOURCE_X87 ? 16 :
							   8;

	return value + (capture->flags & FTR_CAPTURE_CODE ? sizeof(ftr_address) : 0) +
	       (capture->flags & FTR_CAPTURE_DATA ? sizeof(ftr_file_page) : 0);
}
