#include "site/capture.h"

#include <ftr/counter.h>

#include "session/clock.h"
#include "session/module.h"
#include "session/process.h"
#include "session/thread.h"
#include "site/globals.h"
#include "site/scope.h"
#include "site/stash.h"
#include "site/step.h"
#include "system/bytes.h"
#include "system/kernel.h"

/* Hooks have little stack. A buffer of this size holds a string of the default length. */
#define READ_SIZE 136
/* The recorder takes a longer run of unfilled slots for damage, so signals are blocked for one. */
#define MAX_SLOTS_WITH_SIGNALS 32

struct payload {
	struct ftr_event *slots;
	size_t size, used;
};

static void put_at(const struct payload *payload, size_t offset, const void *bytes, size_t size)
{
	uint8_t *slots = (uint8_t *)payload->slots;

	/* The analyser misreads packed bytes. */
	for (size_t i = 0; i < size && offset + i < payload->size; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
		slots[ftr_payload_place(offset + i)] = ((const uint8_t *)bytes)[i];
}

static inline void put_word(struct payload *payload, uint64_t word)
{
	size_t at = payload->used;
	uint32_t *halves = (uint32_t *)payload->slots;

	payload->used += sizeof(word);
	if (payload->used > payload->size)
		return;
	if (at % sizeof(*halves)) {
		for (; at < payload->used; at++, word >>= 8)
			((uint8_t *)payload->slots)[ftr_payload_place(at)] = (uint8_t)word;
		return;
	}
	halves[ftr_payload_place(at) / sizeof(*halves)] = (uint32_t)word;
	halves[ftr_payload_place(at + sizeof(*halves)) / sizeof(*halves)] = (uint32_t)(word >> 32);
}

static inline void put_file_page(struct payload *payload, uint64_t pointer)
{
	const ftr_file_page page = globals_find(pointer);
	const size_t at = payload->used;

	payload->used += sizeof(page);
	if (at % sizeof(page) || payload->used > payload->size)
		put_at(payload, at, &page, sizeof(page));
	else
		((uint32_t *)payload->slots)[ftr_payload_place(at) / sizeof(page)] = page;
}

/* The bytes must lie within one page. Only the stack's top page is sure to stay mapped. */
static bool read_safely(void *to, uintptr_t address, size_t size, uintptr_t stack)
{
	if (address / FTR_PAGE != stack / FTR_PAGE)
		return kernel_read(to, address, size);
	bytes_copy(to, (const void *)address, size);
	return true;
}

static size_t within_page(uintptr_t address, size_t size)
{
	size_t room = FTR_PAGE - address % FTR_PAGE;

	return size < room ? size : room;
}

static bool read_pointer(uint64_t *pointer, uintptr_t address, uintptr_t stack)
{
	size_t first = within_page(address, sizeof(*pointer));

	return read_safely(pointer, address, first, stack) &&
	       (first == sizeof(*pointer) || read_safely((char *)pointer + first, address + first,
							 sizeof(*pointer) - first, stack));
}

static bool has_zero(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (!bytes[i])
			return true;
	return false;
}

/* Follows the capture's steps and copies the memory. Returns the first eight bytes of it. */
__attribute__((noinline)) static uint64_t put_memory(struct payload *payload,
						     const struct ftr_capture *capture,
						     uint64_t source, uintptr_t stack)
{
	struct ftr_memory memory = { .pointer = source, .steps = 1 };
	uintptr_t address = source + (uintptr_t)capture->offsets[0];
	size_t start = payload->used + sizeof(memory);
	uint64_t pointer = 0, first = 0;
	uint8_t piece[READ_SIZE] = { 0 };

	while (memory.steps < capture->steps && memory.steps < FTR_MAX_STEPS && memory.pointer &&
	       read_pointer(&pointer, address, stack)) {
		memory.pointer = pointer;
		address = pointer + (uintptr_t)capture->offsets[memory.steps++];
	}
	for (bool more = memory.steps == capture->steps && memory.pointer;
	     more && memory.length < capture->size;) {
		size_t left = capture->size - memory.length;
		size_t size =
			within_page(address + memory.length, left < READ_SIZE ? left : READ_SIZE);

		if (!read_safely(piece, address + memory.length, size, stack))
			break;
		put_at(payload, start + memory.length, piece, size);
		for (size_t i = 0; i < size && memory.length + i < sizeof(first); i++)
			first |= (uint64_t)piece[i] << 8 * (memory.length + i);
		memory.length += (uint16_t)size;
		more = !(capture->flags & FTR_CAPTURE_TEXT && has_zero(piece, size));
	}
	put_at(payload, payload->used, &memory, sizeof(memory));
	payload->used = start + capture->size;
	return first;
}

static void put_capture(struct payload *payload, const struct ftr_capture *capture,
			const struct hook_registers *registers, uintptr_t return_slot)
{
	uint64_t value = capture->source == FTR_SOURCE_RETURN_SLOT ?
				 return_slot :
			 capture->source == FTR_SOURCE_STASH ?
				 stash_find(return_slot) :
				 arch_read_register(registers, capture->source);

	if (capture->steps) {
		value = put_memory(payload, capture, value, return_slot);
	} else if (capture->source == FTR_SOURCE_X87) {
		uint64_t words[2] = { 0 };

		arch_read_x87(words);
		put_word(payload, words[0]);
		put_word(payload, words[1]);
	} else {
		put_word(payload, value);
	}
	if (capture->flags & FTR_CAPTURE_STASH)
		stash_put(return_slot, value);
	if (capture->flags & FTR_CAPTURE_CODE) {
		struct module module = module_find(value);

		put_word(payload, module.index ? module_address(&module, value) : 0);
	}
	if (capture->flags & FTR_CAPTURE_DATA)
		put_file_page(payload, value);
}

bool capture_record(const struct ftr_capture *captures, size_t count,
		    const struct hook_registers *registers, uint32_t tag, uintptr_t return_slot)
{
	struct payload payload = { 0 };
	bool is_slow = false;

	for (size_t i = 0; i < count; i++) {
		payload.size += ftr_capture_size(&captures[i]);
		is_slow |= captures[i].steps || captures[i].flags & ~FTR_CAPTURE_DATA;
		if (captures[i].flags & FTR_CAPTURE_DATA && !globals_are_listed())
			globals_list();
	}

	uint32_t slots = (uint32_t)ftr_payload_slots(payload.size);
	uint64_t mask = slots > MAX_SLOTS_WITH_SIGNALS ? kernel_block_signals() : 0;

	if (payload.size && payload.size <= FTR_MAX_CAPTURED)
		payload.slots = thread_reserve(slots + is_slow + 1);
	if (payload.slots) {
		struct ftr_event *overhead = is_slow ? payload.slots++ : NULL;
		uint64_t start = is_slow ? clock_now() : 0;

		for (uint32_t i = 1; i < slots; i++)
			__atomic_store_n(&payload.slots[i].tag, FTR_TAG_FILLER, __ATOMIC_RELAXED);
		for (size_t i = 0; i < count; i++)
			put_capture(&payload, &captures[i], registers, return_slot);
		if (overhead)
			thread_fill(overhead, FTR_TAG_OVERHEAD, (uint32_t)(clock_now() - start));
		thread_fill(&payload.slots[slots], tag, ftr_position(return_slot));
		__atomic_store_n(&payload.slots->tag, FTR_TAG_VALUES + slots, __ATOMIC_RELEASE);
	}
	if (slots > MAX_SLOTS_WITH_SIGNALS)
		kernel_restore_signals(mask);
	return payload.slots || thread_record(tag, ftr_position(return_slot));
}

/*
 * Records values that lie in general registers, if the fast paths may run and the chunk has room.
 * The size is the number of bytes that the captures give.
 */
__attribute__((always_inline)) static inline bool put_registers(
	const struct ftr_capture *captures, size_t count, size_t size, bool has_pointers,
	const struct hook_registers *registers, uint32_t tag, uintptr_t return_slot)
{
	struct payload payload = { .size = size };
	const uint32_t slots = (uint32_t)ftr_payload_slots(size);

	if (this_thread.fast_path_id != process_page.id || slots > MAX_SLOTS_WITH_SIGNALS ||
	    !(payload.slots = thread_try_reserve(slots + 1)))
		return false;
	for (uint32_t i = 1; i < slots; i++)
		__atomic_store_n(&payload.slots[i].tag, FTR_TAG_FILLER, __ATOMIC_RELAXED);
	for (size_t i = 0; i < count; i++) {
		uint64_t value =
			*(arch_saved_register(registers, captures[i].source) ?: &return_slot);

		put_word(&payload, value);
		if (has_pointers && captures[i].flags)
			put_file_page(&payload, value);
	}

	struct ftr_event *event = &payload.slots[slots];

	event->position = ftr_position(return_slot);
	event->time = ftr_counter_read();
	__atomic_store_n(&event->tag, tag, __ATOMIC_RELEASE);
	if (slots)
		__atomic_store_n(&payload.slots->tag, FTR_TAG_VALUES + slots, __ATOMIC_RELEASE);
	return true;
}

/* This is a function of its own so that plain integers do not pay for the registers it needs. */
__attribute__((noinline)) static bool capture_pointers(const struct ftr_capture *captures,
						       size_t count,
						       const struct hook_registers *registers,
						       uint32_t tag, uintptr_t return_slot)
{
	size_t size = count * sizeof(uint64_t);

	for (size_t i = 0; i < count; i++) {
		if (captures[i].steps || captures[i].flags & ~FTR_CAPTURE_DATA ||
		    !arch_saved_register(registers, captures[i].source))
			return false;
		size += captures[i].flags ? sizeof(ftr_file_page) : 0;
	}
	return globals_are_listed() &&
	       put_registers(captures, count, size, true, registers, tag, return_slot);
}

static inline bool capture_fast(const struct ftr_capture *captures, size_t count,
				const struct hook_registers *registers, uint32_t tag,
				uintptr_t return_slot)
{
	for (size_t i = 0; i < count; i++)
		if (captures[i].steps || captures[i].flags ||
		    !arch_saved_register(registers, captures[i].source))
			return capture_pointers(captures, count, registers, tag, return_slot);
	return put_registers(captures, count, count * sizeof(uint64_t), false, registers, tag,
			     return_slot);
}

bool capture_entry_fast(const struct hook_registers *registers, uintptr_t *return_slot,
			const struct site *site)
{
	const struct ftr_action *action = site_action(site);

	/* A tail call may have to take over its chain's stub. */
	if (action->flags || site->value == site->caller ||
	    !capture_fast(ftr_action_captures(action), scope_captures(action, false), registers,
			  site_tag(site) & ~TAG_HAS_ACTION, (uintptr_t)return_slot))
		return false;
	*return_slot = site->value;
	return true;
}

bool capture_return_fast(const struct hook_registers *registers, uintptr_t return_slot,
			 const struct site *site)
{
	const struct ftr_action *action = site_action(site);

	/* A call that began timed may end after its site, which has no action, has been counted. */
	if (!action || !capture_fast(ftr_action_captures(action) + action->entry_captures,
				     scope_captures(action, true), registers,
				     (site_tag(site) & ~TAG_HAS_ACTION) + 1, return_slot))
		return false;
	scope_note_return(action, return_slot);
	return true;
}
