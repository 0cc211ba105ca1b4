/* Runs the views and exports over a selection, in styles that two bytes choose. */
#pragma once

#include "analysis/read/selection.h"

/* Aborts if the events are not as the views need them. */
void show_all(const struct selection *selection, uint8_t choice, uint8_t more);
void export_one(const struct selection *selection, uint8_t choice, uint8_t more);
