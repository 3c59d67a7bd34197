/* moved */
#include "kernel/kinds.h"
