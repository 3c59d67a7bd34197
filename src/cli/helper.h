/* moved */
#include "cli/run.h"
