/* What is instrumented, what is not, and what to do about it. */
#pragma once

#include "output/output.h"
#include "survey/survey.h"

void print_check(const struct survey *survey, enum output_format format);
