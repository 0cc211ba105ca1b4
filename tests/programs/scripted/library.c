#include "script.h"

STEP(epsilon, 50)
STEP(zeta, 200)
STEP(warm_up, 20)
