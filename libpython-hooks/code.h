/*
 * What is known of a code object. This is stored in the object's own scratch space, so it is freed
 * with the object, and a reused address inherits nothing. All of this needs the GIL, and a muted
 * thread.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* A code object's info is 0 until it first runs. Then it is the site, shifted above these flags. */
#define INFO_KNOWN 1
#define INFO_IMPORTER 2 /* importlib's function that does one whole import */
#define INFO_PROBE 4 /* the probe of cost.h, which has no site */
#define INFO_FLAGS (INFO_KNOWN | INFO_IMPORTER | INFO_PROBE)
#define INFO_SITE_SHIFT 3

#define PROBE_FILE "<ftr probe>"

/* Interpreters share some code objects, so each interpreter must give out the same slots. */
enum slot {
	SLOT_INFO,
	SLOT_QUALIFIED_NAME
};

/* Call this once in each interpreter. Returns false if another tool has taken the slots. */
bool code_reserve_slots(void);

static inline uintptr_t code_info(struct object *code)
{
	void *info = NULL;

	py.PyUnstable_Code_GetExtra(code, SLOT_INFO, &info);
	return (uintptr_t)info;
}

/* The frame keeps the code alive. */
static inline struct object *frame_code(struct object *frame)
{
	struct object *code = py.PyFrame_GetCode(frame);

	py.Py_DecRef(code);
	return code;
}

/* Makes the code object's site, and returns its new info. */
uintptr_t code_describe(struct object *code);

#pragma GCC visibility pop
