/* moved */
#include "base/child.h"
