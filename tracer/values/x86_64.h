/* The parts of abi_x86_64. */
#pragma once

#include "symbols/x86_64.h"
#include "values/abi.h"

bool x86_64_place_result(struct signature *signature, struct dialect dialect);
bool x86_64_place_parameter(struct parameter *parameter, struct argument_counts *counts,
			    struct dialect dialect);
