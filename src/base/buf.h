/* moved */
#include "base/alloc.h"
