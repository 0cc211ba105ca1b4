/* The operations on threads that the file and the ring share: both encode events into blocks. */
#pragma once

#include "record/output/output.h"
#include "trace/encoder.h"

extern const struct thread_ops block_thread_ops;

struct encoder *blocks_encoder(const struct output_thread *thread);
