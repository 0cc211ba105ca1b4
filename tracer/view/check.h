/* What is instrumented, what is not, and what to do about it. */
#pragma once

#include "survey/survey.h"
#include "output/output.h"

void print_check(const struct survey *survey, enum output_format format);
