/*
 * Rust's own calling convention. rustc hands LLVM one or two scalars, a word of bytes, or an
 * address, and those are passed as in C. rustc promises none of this, so dwarf/rust_evidence.h
 * checks it.
 */
#pragma once

#include "values/abi/signature.h"

/* These are like the functions of struct abi. */
bool rust_place_parameter(struct parameter *parameter, struct argument_counts *counts,
			  struct dialect dialect);
bool rust_place_result(struct signature *signature, struct dialect dialect);
