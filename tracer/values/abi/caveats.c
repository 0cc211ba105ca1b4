#include "values/abi/caveats.h"

#include "values/abi/abi.h"

const char unclassified_caveat[] =
	"the debug information does not say how one of the types is passed; build with "
	"-fstandalone-debug (clang) or -femit-class-debug-always (gcc), or name a register, as in "
	"arg1%" FIRST_ARGUMENT_NAME;
const char unused_caveat[] =
	"the optimiser need not pass a parameter that is unused or constant; build with -O0, or name "
	"a register, as in arg1%" FIRST_ARGUMENT_NAME;
const char dropped_caveat[] =
	"the optimiser has dropped or moved a parameter; build with -O0, or with -fno-ipa-sra "
	"-fno-ipa-cp -fno-partial-inlining (gcc, gfortran), or name a register, as in arg1%" FIRST_ARGUMENT_NAME;
const char foreign_caveat[] =
	"the function has a calling convention of its own, and its debug information does not "
	"locate every value; name a register, as in arg1%" FIRST_ARGUMENT_NAME;
const char doubtful_result_caveat[] =
	"the optimiser may drop a result that the caller is not seen to use; build without "
	"optimisation, or ask for retval%" RESULT_NAME;
