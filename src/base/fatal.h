/* moved */
#include "base/error.h"
