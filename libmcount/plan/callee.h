/*
 * Finds the file that a library call goes to. A lazy slot does not say before its first call, so
 * this searches as the loader would. The answer only names the call, and never decides where the
 * call goes.
 */
#pragma once

#include "plan/image.h"
#include "session/plan_request.h"

struct callee {
	ftr_address address; /* 0 if no loaded file defines the function */
	bool is_hooked;
	bool passes_through_program; /* the program's PLT entry stands for the function's address */
};

/* The target is what the slot holds. */
struct callee callee_find(const struct image_list *images, const struct image *importer,
			  const struct ftr_import *import, uintptr_t target);
