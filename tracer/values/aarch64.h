/* The parts of abi_aarch64. */
#pragma once

#include "symbols/aarch64.h"
#include "values/abi.h"

bool aarch64_place_result(struct signature *signature, struct dialect dialect);
bool aarch64_place_parameter(struct parameter *parameter, struct argument_counts *counts,
			     struct dialect dialect);

void aarch64_read_prologue(struct prologue *prologue, struct decoder *decoder, struct code code,
			   const struct hook_use *use);
