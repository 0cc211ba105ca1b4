/*
 * A capture tells the runtime what to copy when a function is entered or returns. The runtime knows
 * nothing of types: the recorder plans the captures, and interprets the bytes that they give.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <ftr/protocol.h>

enum ftr_source {
	/* Sources 0 to 31 are the general registers, by their encoding, if the hooks save them. */
	FTR_SOURCE_VECTOR = 32, /* up to 63: the low eight bytes of a vector register */
	FTR_SOURCE_VECTOR_HIGH = 64, /* up to 95: the next eight bytes of a vector register */
	FTR_SOURCE_RETURN_SLOT = 96, /* the address of the return slot */
	FTR_SOURCE_X87, /* st0, as 16 bytes; takes no steps */
	FTR_SOURCE_STASH, /* the word that the call's entry stashed, or 0 if it was evicted */
};

enum ftr_capture_flag {
	FTR_CAPTURE_TEXT = 1 << 0, /* reading may stop after a zero byte */
	FTR_CAPTURE_CODE = 1 << 1, /* the first eight bytes may be a function's address */
	FTR_CAPTURE_STASH = 1 << 2, /* the first eight bytes are stashed for the call's return */
	FTR_CAPTURE_DATA = 1 << 3, /* the first eight bytes may be a global variable's address */
};

#define FTR_MAX_STEPS 6

/*
 * A capture with no steps gives the 8 bytes of its source. Otherwise the first step adds its offset
 * to the source, and each later step loads the pointer at that address and adds its own offset. The
 * result is then a struct ftr_memory, followed by `size` bytes.
 *
 * With FTR_CAPTURE_CODE an ftr_address follows the result, and with FTR_CAPTURE_DATA an
 * ftr_file_page does. None of these is aligned.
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
	uint64_t pointer; /* the base of the last step that was reached */
	uint16_t length; /* how many of the bytes were read */
	uint8_t steps; /* how many of the steps were reached */
} __attribute__((packed));

/*
 * A module's index in the high bits and a page number within the module in the low bits, or 0.
 * Files are loaded at page boundaries, so the pointer itself supplies the offset in the page, and
 * the pointer and this word together fit in one slot of a stream.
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

/* The limit on the bytes that are captured at one entry or one return. */
#define FTR_MAX_CAPTURED 32768

static inline size_t ftr_capture_size(const struct ftr_capture *capture)
{
	size_t value = capture->steps ? sizeof(struct ftr_memory) + capture->size :
		       capture->source == FTR_SOURCE_X87 ? 16 :
							   8;

	return value + (capture->flags & FTR_CAPTURE_CODE ? sizeof(ftr_address) : 0) +
	       (capture->flags & FTR_CAPTURE_DATA ? sizeof(ftr_file_page) : 0);
}
