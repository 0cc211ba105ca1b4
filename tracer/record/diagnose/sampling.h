/* Warns of whatever makes the samples less than the whole truth. */
#pragma once

#include "record/recording.h"

void diagnose_samples(struct recording *recording, uint64_t lost);
