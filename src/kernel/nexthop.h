/* moved */
#include "kernel/route.h"
