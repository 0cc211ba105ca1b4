#include "script.h"

STEP(gamma_ray, 100)
STEP(delta, 400)
